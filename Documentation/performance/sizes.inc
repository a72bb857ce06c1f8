.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Odd sizes, unaligned buffers and scatter lists, Linux 6.12
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;stock siw;siw-gso-crc;plain TCP;Ratio;Goal;Met
   Write 1 B;2.11 k;14.5 k;15.1 k;10.3 k;6.88x;1x;yes
   Write 257 B;2.91 k;14.9 k;19.1 k;13.6 k;5.13x;1x;yes
   Write 1,428 B;4.10 k;16.2 k;24.3 k;15.8 k;3.94x;1x;yes
   Write 1,429 B;5.03 k;29.2 k;27.6 k;16.7 k;5.48x;1x;yes
   Write 4,099 B;10.4 k;82.7 k;61.0 k;18.4 k;5.88x;1x;yes
   Write 9,001 B;19.0 k;190 k;107 k;20.9 k;5.63x;1x;yes
   Write 16 KiB;32.3 k;324 k;150 k;20.7 k;4.64x;1x;yes
   Write 33,333 B;62.8 k;649 k;333 k;36.8 k;5.31x;1x;yes
   Write 65,537 B, per MiB;1.98 M;19.9 M;10.6 M;1.14 M;5.33x;1x;yes
   Write 300,007 B, per MiB;1.91 M;19.8 M;10.0 M;824 k;5.26x;1x;yes
   Read 1,429 B;7.73 k;42.7 k;41.4 k;n/a;5.36x;1x;yes
   Read 33,333 B;66.2 k;683 k;361 k;n/a;5.45x;1x;yes
   Write 4 KiB, unaligned;10.4 k;82.7 k;62.6 k;18.4 k;6.00x;1x;yes
   Read 4 KiB, unaligned;13.0 k;98.6 k;77.9 k;n/a;5.99x;1x;yes
   Write 64 KiB, unaligned, per MiB;1.96 M;19.9 M;10.6 M;940 k;5.41x;1x;yes
   Write 4 KiB, 6 SGEs;11.6 k;142 k;131 k;n/a;11.30x;1x;yes
   Write 4 KiB, 16 SGEs;12.6 k;n/a;n/a;n/a;;;
   Write 64 KiB, 16 SGEs, per MiB;2.02 M;n/a;n/a;n/a;;;
   Send 4 KiB, 16 SGEs;15.0 k;n/a;n/a;n/a;;;

.. csv-table:: Odd sizes, unaligned buffers and scatter lists, Linux 7.3
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;stock siw;siw-gso-crc;plain TCP;Ratio;Goal;Met
   Write 1 B;2.01 k;15.2 k;15.6 k;17.4 k;7.54x;1x;yes
   Write 257 B;2.79 k;15.8 k;16.6 k;17.9 k;5.66x;1x;yes
   Write 1,428 B;4.15 k;16.8 k;18.1 k;18.2 k;4.05x;1x;yes
   Write 1,429 B;4.83 k;31.1 k;21.5 k;18.4 k;4.46x;1x;yes
   Write 4,099 B;10.5 k;87.7 k;50.1 k;25.8 k;4.75x;1x;yes
   Write 9,001 B;19.2 k;202 k;83.8 k;27.6 k;4.37x;1x;yes
   Write 16 KiB;31.6 k;343 k;118 k;28.3 k;3.72x;1x;yes
   Write 33,333 B;61.7 k;686 k;249 k;38.7 k;4.04x;1x;yes
   Write 65,537 B, per MiB;1.89 M;21.0 M;7.84 M;1.06 M;4.16x;1x;yes
   Write 300,007 B, per MiB;1.84 M;21.0 M;7.34 M;771 k;3.98x;1x;yes
   Read 1,429 B;7.44 k;44.2 k;35.4 k;n/a;4.76x;1x;yes
   Read 33,333 B;63.8 k;721 k;272 k;n/a;4.27x;1x;yes
   Write 4 KiB, unaligned;10.1 k;87.8 k;50.0 k;26.8 k;4.93x;1x;yes
   Read 4 KiB, unaligned;13.1 k;104 k;65.4 k;n/a;4.98x;1x;yes
   Write 64 KiB, unaligned, per MiB;1.88 M;21.0 M;7.85 M;958 k;4.17x;1x;yes
   Write 4 KiB, 6 SGEs;11.0 k;151 k;101 k;n/a;9.16x;1x;yes
   Write 4 KiB, 16 SGEs;12.7 k;n/a;n/a;n/a;;;
   Write 64 KiB, 16 SGEs, per MiB;1.99 M;n/a;n/a;n/a;;;
   Send 4 KiB, 16 SGEs;14.2 k;n/a;n/a;n/a;;;
