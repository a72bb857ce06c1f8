.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Verbs at MTU 1500, Linux 6.12
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;stock siw;siw-gso-crc;plain TCP;Ratio;Goal;Met
   Write 64 B;2.16 k;14.9 k;17.9 k;13.7 k;6.88x;5x;yes
   Write 64 B, each signalled;2.41 k;15.0 k;21.6 k;n/a;6.23x;3x;yes
   Read 64 B;4.56 k;28.7 k;31.7 k;n/a;6.28x, 6.28x;1x, 2x stock;yes
   Read 64 B, each signalled;4.79 k;31.3 k;34.5 k;n/a;6.52x, 6.52x;1x, 2x stock;yes
   Write 4 KiB;10.3 k;82.0 k;37.1 k;17.1 k;3.59x;3.5x;yes
   Write 4 KiB, each signalled;10.7 k;45.4 k;36.0 k;n/a;3.36x, 4.24x;1x, 2x stock;yes
   Read 4 KiB;13.0 k;97.9 k;51.4 k;n/a;3.94x;3.5x;yes
   Read 4 KiB, each signalled;13.3 k;105 k;59.8 k;n/a;4.49x, 7.86x;1x, 2x stock;yes
   Write 64 KiB, per MiB;1.95 M;20.1 M;10.3 M;979 k;5.29x, 10.31x;4x, 8x stock;yes
   Write 64 KiB, each signalled, per MiB;1.98 M;11.0 M;3.67 M;n/a;1.85x, 5.53x;1.3x, 4x stock;yes
   Read 64 KiB, per MiB;1.97 M;20.9 M;11.0 M;n/a;5.56x, 10.61x;4x, 8x stock;yes
   Write 1 MiB, per MiB;1.94 M;20.1 M;10.2 M;797 k;5.25x, 10.38x;4x, 8x stock;yes
   Write 1 MiB, each signalled, per MiB;1.91 M;10.8 M;3.30 M;n/a;1.72x, 5.64x;1.3x, 4x stock;yes
   Read 1 MiB, per MiB;1.95 M;20.7 M;10.6 M;n/a;5.45x, 10.63x;4x, 8x stock;yes
   Read 1 MiB, each signalled, per MiB;1.91 M;20.7 M;10.6 M;n/a;5.55x, 10.81x;1x, 2x stock;yes
   Send round trip 64 B;39.6 k;40.1 k;45.5 k;29.2 k;1.01x;1.1x;NO
   Send round trip 64 KiB;306 k;1.42 M;444 k;122 k;1.45x, 4.63x;1.4x, 4x stock;yes

.. csv-table:: Verbs at MTU 1500, Linux 7.3
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;stock siw;siw-gso-crc;plain TCP;Ratio;Goal;Met
   Write 64 B;2.08 k;15.8 k;16.1 k;17.8 k;7.59x;5x;yes
   Write 64 B, each signalled;2.33 k;16.0 k;16.3 k;n/a;6.86x;3x;yes
   Read 64 B;4.51 k;29.7 k;30.7 k;n/a;6.59x, 6.59x;1x, 2x stock;yes
   Read 64 B, each signalled;4.75 k;29.9 k;30.7 k;n/a;6.29x, 6.29x;1x, 2x stock;yes
   Write 4 KiB;10.0 k;87.0 k;33.6 k;26.7 k;3.35x;3.5x;NO
   Write 4 KiB, each signalled;10.4 k;48.3 k;24.4 k;n/a;2.36x, 4.66x;1x, 2x stock;yes
   Read 4 KiB;12.7 k;104 k;48.3 k;n/a;3.82x;3.5x;yes
   Read 4 KiB, each signalled;13.0 k;104 k;48.8 k;n/a;3.77x, 8.03x;1x, 2x stock;yes
   Write 64 KiB, per MiB;1.88 M;21.2 M;7.68 M;958 k;4.09x, 11.30x;4x, 8x stock;yes
   Write 64 KiB, each signalled, per MiB;1.91 M;11.6 M;2.12 M;n/a;1.11x, 6.07x;1.3x, 4x stock;NO
   Read 64 KiB, per MiB;1.92 M;22.2 M;8.25 M;n/a;4.29x, 11.52x;4x, 8x stock;yes
   Write 1 MiB, per MiB;1.88 M;21.2 M;7.46 M;731 k;3.97x, 11.29x;4x, 8x stock;NO
   Write 1 MiB, each signalled, per MiB;1.84 M;11.4 M;1.79 M;n/a;0.97x, 6.19x;1.3x, 4x stock;NO
   Read 1 MiB, per MiB;1.89 M;21.9 M;7.84 M;n/a;4.14x, 11.56x;4x, 8x stock;yes
   Read 1 MiB, each signalled, per MiB;1.85 M;21.9 M;7.85 M;n/a;4.24x, 11.83x;1x, 2x stock;yes
   Send round trip 64 B;46.9 k;46.6 k;47.6 k;34.7 k;0.99x;1.1x;NO
   Send round trip 64 KiB;307 k;1.51 M;267 k;117 k;0.87x, 4.93x;1.4x, 4x stock;NO
