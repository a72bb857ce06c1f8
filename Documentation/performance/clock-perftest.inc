.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: perftest on two CPUs, Linux 6.12
   :header-rows: 1
   :delim: ;

   Time per operation;weft;stock siw;siw-gso-crc;Ratio;Goal;Met
   ib_write_bw 64 KiB, per MiB;4.48 ms;13.5 ms;5.70 ms;3.01x;2x stock;yes
   ib_read_bw 64 KiB, per MiB;5.08 ms;27.4 ms;10.9 ms;5.40x;2x stock;yes
   ib_send_bw 64 KiB, per MiB;4.81 ms;14.6 ms;5.95 ms;3.04x;2x stock;yes
   ib_write_lat 64 B, median;22.5 µs;16.9 µs;20.5 µs;0.75x;1x stock;NO
   ib_read_lat 64 B, median;79.7 µs;52.1 µs;73.5 µs;0.65x;1x stock;NO
   ib_send_lat 64 B, median;25.9 µs;19.6 µs;20.2 µs;0.76x;1x stock;NO
