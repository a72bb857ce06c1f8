.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: perftest on two CPUs, Linux 6.12
   :header-rows: 1
   :delim: ;

   Time per operation;weft;stock siw;siw-gso-crc;Ratio;Goal;Met
   ib_write_bw 64 KiB, per MiB;16.6 ms;25.4 ms;38.9 ms;1.53x;2x stock;NO
   ib_read_bw 64 KiB, per MiB;30.0 ms;41.3 ms;25.3 ms;1.38x;2x stock;NO
   ib_send_bw 64 KiB, per MiB;24.9 ms;14.9 ms;27.5 ms;0.60x;2x stock;NO
   ib_write_lat 64 B, median;73.0 µs;18.3 µs;19.9 µs;0.25x;1x stock;NO
   ib_read_lat 64 B, median;63.5 µs;57.2 µs;60.0 µs;0.90x;1x stock;NO
   ib_send_lat 64 B, median;30.1 µs;22.0 µs;25.3 µs;0.73x;1x stock;NO
