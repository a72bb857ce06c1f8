.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Verbs at MTU 1500, Linux 6.12
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;stock siw;siw-gso-crc;plain TCP;Ratio;Goal;Met
   Write 64 B;2.14 k;14.9 k;17.7 k;15.0 k;6.95x;5x;yes
   Write 64 B, each signalled;2.37 k;16.1 k;21.9 k;n/a;6.80x;3x;yes
   Read 64 B;4.51 k;28.7 k;31.7 k;n/a;6.36x, 6.36x;1x, 2x stock;yes
   Read 64 B, each signalled;4.74 k;31.7 k;34.9 k;n/a;6.70x, 6.70x;1x, 2x stock;yes
   Write 4 KiB;10.4 k;82.0 k;37.1 k;18.4 k;3.57x;3.5x;yes
   Write 4 KiB, each signalled;10.7 k;45.6 k;35.5 k;n/a;3.31x, 4.26x;1x, 2x stock;yes
   Read 4 KiB;13.1 k;98.1 k;51.4 k;n/a;3.91x;3.5x;yes
   Read 4 KiB, each signalled;13.5 k;104 k;56.7 k;n/a;4.22x, 7.74x;1x, 2x stock;yes
   Write 64 KiB, per MiB;2.08 M;20.1 M;10.3 M;933 k;4.95x, 9.64x;4x, 8x stock;yes
   Write 64 KiB, each signalled, per MiB;2.09 M;11.0 M;3.67 M;n/a;1.76x, 5.25x;1.3x, 4x stock;yes
   Read 64 KiB, per MiB;2.18 M;20.9 M;11.0 M;n/a;5.03x, 9.60x;4x, 8x stock;yes
   Write 1 MiB, per MiB;2.04 M;20.1 M;10.2 M;797 k;4.97x, 9.83x;4x, 8x stock;yes
   Write 1 MiB, each signalled, per MiB;2.06 M;10.8 M;3.30 M;n/a;1.60x, 5.23x;1.3x, 4x stock;yes
   Read 1 MiB, per MiB;2.11 M;20.7 M;10.6 M;n/a;5.03x, 9.82x;4x, 8x stock;yes
   Read 1 MiB, each signalled, per MiB;2.12 M;20.7 M;10.6 M;n/a;5.00x, 9.75x;1x, 2x stock;yes
   Send round trip 64 B;39.8 k;40.0 k;45.3 k;29.2 k;1.01x;1.1x;NO
   Send round trip 64 KiB;314 k;1.42 M;444 k;122 k;1.42x, 4.52x;1.4x, 4x stock;yes

.. csv-table:: Verbs at MTU 1500, Linux 7.3
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;stock siw;siw-gso-crc;plain TCP;Ratio;Goal;Met
   Write 64 B;2.06 k;15.8 k;16.1 k;17.8 k;7.67x;5x;yes
   Write 64 B, each signalled;2.29 k;16.0 k;16.3 k;n/a;6.99x;3x;yes
   Read 64 B;4.48 k;30.0 k;30.5 k;n/a;6.69x, 6.69x;1x, 2x stock;yes
   Read 64 B, each signalled;4.70 k;30.0 k;30.8 k;n/a;6.39x, 6.39x;1x, 2x stock;yes
   Write 4 KiB;10.1 k;87.1 k;33.5 k;27.3 k;3.32x;3.5x;NO
   Write 4 KiB, each signalled;10.4 k;48.3 k;24.4 k;n/a;2.35x, 4.64x;1x, 2x stock;yes
   Read 4 KiB;12.8 k;104 k;48.4 k;n/a;3.77x;3.5x;yes
   Read 4 KiB, each signalled;13.1 k;104 k;48.8 k;n/a;3.71x, 7.91x;1x, 2x stock;yes
   Write 64 KiB, per MiB;2.03 M;21.2 M;7.68 M;955 k;3.79x, 10.48x;4x, 8x stock;NO
   Write 64 KiB, each signalled, per MiB;2.04 M;11.6 M;2.12 M;n/a;1.04x, 5.70x;1.3x, 4x stock;NO
   Read 64 KiB, per MiB;2.12 M;22.1 M;8.28 M;n/a;3.90x, 10.40x;4x, 8x stock;NO
   Write 1 MiB, per MiB;2.00 M;21.2 M;7.46 M;728 k;3.72x, 10.60x;4x, 8x stock;NO
   Write 1 MiB, each signalled, per MiB;1.99 M;11.4 M;1.79 M;n/a;0.90x, 5.73x;1.3x, 4x stock;NO
   Read 1 MiB, per MiB;2.07 M;21.9 M;7.84 M;n/a;3.79x, 10.58x;4x, 8x stock;NO
   Read 1 MiB, each signalled, per MiB;2.05 M;21.9 M;7.85 M;n/a;3.83x, 10.68x;1x, 2x stock;yes
   Send round trip 64 B;47.1 k;46.9 k;47.6 k;35.0 k;1.00x;1.1x;NO
   Send round trip 64 KiB;315 k;1.51 M;267 k;117 k;0.85x, 4.79x;1.4x, 4x stock;NO
