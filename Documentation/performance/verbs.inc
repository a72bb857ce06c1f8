.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Verbs at MTU 1500, Linux 6.12
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;stock siw;siw-gso-crc;plain TCP;Ratio;Goal;Met
   Write 64 B;2.16 k;14.8 k;17.6 k;13.4 k;6.83x;5x;yes
   Write 64 B, each signalled;2.41 k;14.9 k;17.8 k;n/a;6.20x;3x;yes
   Read 64 B;4.55 k;28.2 k;31.5 k;n/a;6.20x, 6.20x;1x, 2x stock;yes
   Read 64 B, each signalled;4.80 k;31.5 k;34.6 k;n/a;6.58x, 6.58x;1x, 2x stock;yes
   Write 4 KiB;10.4 k;81.4 k;36.6 k;12.1 k;3.53x;3.5x;yes
   Write 4 KiB, each signalled;10.7 k;48.6 k;28.3 k;n/a;2.65x, 4.55x;1x, 2x stock;yes
   Read 4 KiB;13.0 k;97.7 k;51.2 k;n/a;3.94x;3.5x;yes
   Read 4 KiB, each signalled;13.3 k;104 k;56.9 k;n/a;4.29x, 7.83x;1x, 2x stock;yes
   Write 64 KiB, per MiB;1.94 M;20.0 M;10.3 M;982 k;5.30x, 10.30x;4x, 8x stock;yes
   Write 64 KiB, each signalled, per MiB;1.98 M;10.9 M;3.66 M;n/a;1.84x, 5.47x;1.3x, 4x stock;yes
   Read 64 KiB, per MiB;1.98 M;20.7 M;10.9 M;n/a;5.53x, 10.46x;4x, 8x stock;yes
   Write 1 MiB, per MiB;1.94 M;19.9 M;10.1 M;798 k;5.21x, 10.25x;4x, 8x stock;yes
   Write 1 MiB, each signalled, per MiB;1.90 M;10.7 M;3.30 M;n/a;1.73x, 5.62x;1.3x, 4x stock;yes
   Read 1 MiB, per MiB;1.94 M;20.5 M;10.6 M;n/a;5.44x, 10.54x;4x, 8x stock;yes
   Read 1 MiB, each signalled, per MiB;1.91 M;20.5 M;10.6 M;n/a;5.56x, 10.76x;1x, 2x stock;yes
   Send round trip 64 B;39.8 k;40.0 k;45.6 k;29.2 k;1.00x;1.1x;NO
   Send round trip 64 KiB;316 k;1.40 M;444 k;122 k;1.41x, 4.44x;1.4x, 4x stock;yes

.. csv-table:: Verbs at MTU 1500, Linux 7.3
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;stock siw;siw-gso-crc;plain TCP;Ratio;Goal;Met
   Write 64 B;2.08 k;15.7 k;16.0 k;17.8 k;7.55x;5x;yes
   Write 64 B, each signalled;2.32 k;15.9 k;16.2 k;n/a;6.83x;3x;yes
   Read 64 B;4.51 k;29.5 k;30.2 k;n/a;6.55x, 6.55x;1x, 2x stock;yes
   Read 64 B, each signalled;4.75 k;29.7 k;30.3 k;n/a;6.25x, 6.25x;1x, 2x stock;yes
   Write 4 KiB;10.0 k;86.5 k;33.3 k;26.5 k;3.33x;3.5x;NO
   Write 4 KiB, each signalled;10.3 k;48.0 k;24.3 k;n/a;2.35x, 4.64x;1x, 2x stock;yes
   Read 4 KiB;12.6 k;103 k;48.0 k;n/a;3.80x;3.5x;yes
   Read 4 KiB, each signalled;12.9 k;104 k;48.0 k;n/a;3.71x, 8.05x;1x, 2x stock;yes
   Write 64 KiB, per MiB;1.88 M;21.1 M;7.63 M;957 k;4.07x, 11.24x;4x, 8x stock;yes
   Write 64 KiB, each signalled, per MiB;1.92 M;11.6 M;2.12 M;n/a;1.11x, 6.03x;1.3x, 4x stock;NO
   Read 64 KiB, per MiB;1.93 M;22.0 M;8.24 M;n/a;4.28x, 11.44x;4x, 8x stock;yes
   Write 1 MiB, per MiB;1.88 M;21.1 M;7.41 M;731 k;3.94x, 11.23x;4x, 8x stock;NO
   Write 1 MiB, each signalled, per MiB;1.84 M;11.3 M;1.79 M;n/a;0.97x, 6.16x;1.3x, 4x stock;NO
   Read 1 MiB, per MiB;1.88 M;21.8 M;7.81 M;n/a;4.16x, 11.62x;4x, 8x stock;yes
   Read 1 MiB, each signalled, per MiB;1.85 M;21.8 M;7.83 M;n/a;4.23x, 11.80x;1x, 2x stock;yes
   Send round trip 64 B;47.3 k;46.9 k;47.5 k;35.0 k;0.99x;1.1x;NO
   Send round trip 64 KiB;313 k;1.50 M;266 k;117 k;0.85x, 4.81x;1.4x, 4x stock;NO
