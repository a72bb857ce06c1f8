.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: perftest on two CPUs, Linux 6.12
   :header-rows: 1
   :delim: ;

   Time per operation;weft;stock siw;siw-gso-crc;Ratio;Goal;Met
   ib_write_bw 64 KiB, per MiB;4.55 ms;14.0 ms;5.68 ms;3.09x;2x stock;yes
   ib_read_bw 64 KiB, per MiB;3.50 ms;29.0 ms;14.3 ms;8.29x;2x stock;yes
   ib_send_bw 64 KiB, per MiB;4.26 ms;15.2 ms;4.91 ms;3.58x;2x stock;yes
   ib_write_lat 64 B, median;17.5 µs;16.3 µs;22.5 µs;0.93x;1x stock;NO
   ib_read_lat 64 B, median;71.3 µs;60.4 µs;51.9 µs;0.85x;1x stock;NO
   ib_send_lat 64 B, median;20.4 µs;18.7 µs;20.9 µs;0.91x;1x stock;NO
