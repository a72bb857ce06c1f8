.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Odd sizes, unaligned buffers and scatter lists, Linux 6.12
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;stock siw;siw-gso-crc;plain TCP;Ratio;Goal;Met
   Write 1 B;2.11 k;14.8 k;15.4 k;14.5 k;7.00x;1x;yes
   Write 257 B;2.91 k;15.3 k;19.6 k;15.2 k;5.26x;1x;yes
   Write 1,428 B;4.16 k;16.2 k;24.7 k;16.5 k;3.90x;1x;yes
   Write 1,429 B;4.92 k;29.5 k;27.9 k;17.5 k;5.66x;1x;yes
   Write 4,099 B;10.7 k;82.6 k;61.3 k;18.8 k;5.76x;1x;yes
   Write 9,001 B;20.1 k;190 k;108 k;20.8 k;5.35x;1x;yes
   Write 16 KiB;35.0 k;324 k;151 k;23.8 k;4.32x;1x;yes
   Write 33,333 B;68.7 k;649 k;336 k;39.2 k;4.89x;1x;yes
   Write 65,537 B, per MiB;2.14 M;19.9 M;10.6 M;1.20 M;4.95x;1x;yes
   Write 300,007 B, per MiB;2.10 M;19.8 M;10.0 M;833 k;4.78x;1x;yes
   Read 1,429 B;6.74 k;42.8 k;41.4 k;n/a;6.14x;1x;yes
   Read 33,333 B;71.9 k;683 k;361 k;n/a;5.02x;1x;yes
   Write 4 KiB, unaligned;10.9 k;82.7 k;62.8 k;18.6 k;5.78x;1x;yes
   Read 4 KiB, unaligned;13.1 k;98.6 k;78.0 k;n/a;5.97x;1x;yes
   Write 64 KiB, unaligned, per MiB;2.12 M;19.9 M;10.6 M;985 k;4.99x;1x;yes
   Write 4 KiB, 6 SGEs;11.6 k;142 k;131 k;n/a;11.31x;1x;yes
   Write 4 KiB, 16 SGEs;12.8 k;n/a;n/a;n/a;;;
   Write 64 KiB, 16 SGEs, per MiB;2.16 M;n/a;n/a;n/a;;;
   Send 4 KiB, 16 SGEs;15.2 k;n/a;n/a;n/a;;;
