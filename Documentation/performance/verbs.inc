.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Verbs at MTU 1500, Linux 6.12
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;stock siw;siw-gso-crc;plain TCP;Ratio;Goal;Met
   Write 64 B;2.19 k;14.8 k;17.7 k;15.2 k;6.77x;5x;yes
   Write 64 B, each signalled;2.42 k;18.5 k;22.7 k;n/a;7.67x;3x;yes
   Read 64 B;4.22 k;28.6 k;31.7 k;n/a;6.79x, 6.79x;1x, 2x stock;yes
   Read 64 B, each signalled;4.44 k;32.0 k;34.9 k;n/a;7.21x, 7.21x;1x, 2x stock;yes
   Write 4 KiB;10.5 k;82.1 k;36.8 k;18.4 k;3.50x;3.5x;NO
   Write 4 KiB, each signalled;10.8 k;45.3 k;28.4 k;n/a;2.62x, 4.18x;1x, 2x stock;yes
   Read 4 KiB;13.0 k;98.1 k;51.4 k;n/a;3.94x;3.5x;yes
   Read 4 KiB, each signalled;13.6 k;105 k;57.0 k;n/a;4.18x, 7.71x;1x, 2x stock;yes
   Write 64 KiB, per MiB;2.12 M;20.1 M;10.3 M;983 k;4.86x, 9.47x;4x, 8x stock;yes
   Write 64 KiB, each signalled, per MiB;2.15 M;11.0 M;3.73 M;n/a;1.73x, 5.11x;1.3x, 4x stock;yes
   Read 64 KiB, per MiB;2.20 M;20.9 M;11.0 M;n/a;4.97x, 9.49x;4x, 8x stock;yes
   Write 1 MiB, per MiB;2.10 M;20.1 M;10.2 M;811 k;4.83x, 9.55x;4x, 8x stock;yes
   Write 1 MiB, each signalled, per MiB;2.10 M;10.8 M;3.30 M;n/a;1.57x, 5.14x;1.3x, 4x stock;yes
   Read 1 MiB, per MiB;2.16 M;20.7 M;10.6 M;n/a;4.92x, 9.60x;4x, 8x stock;yes
   Read 1 MiB, each signalled, per MiB;2.15 M;20.7 M;10.6 M;n/a;4.93x, 9.61x;1x, 2x stock;yes
   Send round trip 64 B;40.4 k;40.0 k;45.5 k;29.2 k;0.99x;1.1x;NO
   Send round trip 64 KiB;317 k;1.42 M;445 k;122 k;1.40x, 4.47x;1.4x, 4x stock;yes
