.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Odd sizes, unaligned buffers and scatter lists, Linux 6.12
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;stock siw;siw-gso-crc;plain TCP;Ratio;Goal;Met
   Write 1 B;2.09 k;14.8 k;15.2 k;9.59 k;7.07x;1x;yes
   Write 257 B;2.86 k;15.1 k;19.2 k;16.2 k;5.29x;1x;yes
   Write 1,428 B;4.07 k;15.9 k;24.7 k;15.7 k;3.89x;1x;yes
   Write 1,429 B;4.81 k;29.4 k;27.9 k;15.8 k;5.80x;1x;yes
   Write 4,099 B;10.4 k;82.7 k;61.1 k;18.6 k;5.87x;1x;yes
   Write 9,001 B;19.7 k;190 k;108 k;20.9 k;5.47x;1x;yes
   Write 16 KiB;34.6 k;324 k;151 k;19.8 k;4.36x;1x;yes
   Write 33,333 B;67.0 k;649 k;334 k;39.4 k;4.99x;1x;yes
   Write 65,537 B, per MiB;2.10 M;19.9 M;10.6 M;1.12 M;5.04x;1x;yes
   Write 300,007 B, per MiB;2.05 M;19.9 M;10.0 M;812 k;4.89x;1x;yes
   Read 1,429 B;7.48 k;42.7 k;41.3 k;n/a;5.53x;1x;yes
   Read 33,333 B;71.3 k;683 k;361 k;n/a;5.06x;1x;yes
   Write 4 KiB, unaligned;10.4 k;82.7 k;62.5 k;18.5 k;5.99x;1x;yes
   Read 4 KiB, unaligned;13.3 k;98.5 k;77.8 k;n/a;5.83x;1x;yes
   Write 64 KiB, unaligned, per MiB;2.08 M;19.9 M;10.6 M;950 k;5.08x;1x;yes
   Write 4 KiB, 6 SGEs;11.3 k;142 k;131 k;n/a;11.58x;1x;yes
   Write 4 KiB, 16 SGEs;12.6 k;n/a;n/a;n/a;;;
   Write 64 KiB, 16 SGEs, per MiB;2.13 M;n/a;n/a;n/a;;;
   Send 4 KiB, 16 SGEs;14.8 k;n/a;n/a;n/a;;;

.. csv-table:: Odd sizes, unaligned buffers and scatter lists, Linux 7.3
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;stock siw;siw-gso-crc;plain TCP;Ratio;Goal;Met
   Write 1 B;1.99 k;15.2 k;15.6 k;17.3 k;7.63x;1x;yes
   Write 257 B;2.73 k;15.8 k;16.5 k;17.8 k;5.78x;1x;yes
   Write 1,428 B;4.05 k;16.8 k;18.1 k;18.4 k;4.15x;1x;yes
   Write 1,429 B;4.68 k;31.1 k;21.5 k;18.4 k;4.59x;1x;yes
   Write 4,099 B;10.1 k;87.8 k;50.0 k;27.2 k;4.94x;1x;yes
   Write 9,001 B;19.3 k;202 k;83.8 k;27.8 k;4.34x;1x;yes
   Write 16 KiB;33.5 k;343 k;117 k;29.0 k;3.51x;1x;yes
   Write 33,333 B;64.9 k;686 k;249 k;39.3 k;3.84x;1x;yes
   Write 65,537 B, per MiB;2.04 M;21.1 M;7.83 M;1.05 M;3.85x;1x;yes
   Write 300,007 B, per MiB;1.99 M;21.0 M;7.34 M;771 k;3.68x;1x;yes
   Read 1,429 B;7.30 k;44.5 k;34.5 k;n/a;4.73x;1x;yes
   Read 33,333 B;69.0 k;721 k;273 k;n/a;3.95x;1x;yes
   Write 4 KiB, unaligned;10.3 k;87.8 k;49.9 k;27.0 k;4.84x;1x;yes
   Read 4 KiB, unaligned;12.8 k;103 k;65.5 k;n/a;5.11x;1x;yes
   Write 64 KiB, unaligned, per MiB;2.04 M;21.1 M;7.84 M;961 k;3.85x;1x;yes
   Write 4 KiB, 6 SGEs;11.0 k;151 k;101 k;n/a;9.23x;1x;yes
   Write 4 KiB, 16 SGEs;12.5 k;n/a;n/a;n/a;;;
   Write 64 KiB, 16 SGEs, per MiB;2.06 M;n/a;n/a;n/a;;;
   Send 4 KiB, 16 SGEs;14.4 k;n/a;n/a;n/a;;;
