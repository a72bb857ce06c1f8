.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: perftest on two CPUs, Linux 6.12
   :header-rows: 1
   :delim: ;

   Time per operation;weft;stock siw;siw-gso-crc;Ratio;Goal;Met
   ib_write_bw 64 KiB, per MiB;5.62 ms;16.1 ms;5.72 ms;2.86x;2x stock;yes
   ib_read_bw 64 KiB, per MiB;5.21 ms;35.6 ms;17.6 ms;6.83x;2x stock;yes
   ib_send_bw 64 KiB, per MiB;4.98 ms;15.8 ms;5.35 ms;3.16x;2x stock;yes
   ib_write_lat 64 B, median;24.3 µs;23.3 µs;23.0 µs;0.96x;1x stock;NO
   ib_read_lat 64 B, median;64.5 µs;75.3 µs;76.7 µs;1.17x;1x stock;yes
   ib_send_lat 64 B, median;26.3 µs;24.3 µs;27.1 µs;0.92x;1x stock;NO
