.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Other operations, Linux 6.12
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;stock siw;siw-gso-crc;plain TCP;Ratio;Goal;Met
   Send 64 B;3.58 k;20.2 k;23.6 k;14.6 k;5.65x;1x;yes
   Send 4 KiB;12.5 k;91.0 k;46.2 k;18.1 k;3.70x;1x;yes
   Send 64 KiB, per MiB;2.24 M;20.6 M;10.5 M;953 k;4.66x;1x;yes
   Send 64 B, into an SRQ;3.61 k;20.3 k;23.6 k;n/a;5.63x;1x;yes
   Send 4 KiB, into an SRQ;12.6 k;91.1 k;45.5 k;n/a;3.60x;1x;yes
   Write 64 B, one per post;16.7 k;17.0 k;19.8 k;14.3 k;1.02x;1x;yes
   Write 4 KiB, one per post;26.5 k;46.9 k;32.0 k;18.5 k;1.21x;1x;yes
   Read 4 KiB, one per post;44.2 k;105 k;58.5 k;n/a;1.32x;1x;yes
   Write with Immediate 64 B;4.30 k;n/a;n/a;n/a;;;
   Write with Immediate 4 KiB;12.8 k;n/a;n/a;n/a;;;
   Fetch-and-add;4.54 k;n/a;n/a;n/a;;;
   Compare-and-swap;4.55 k;n/a;n/a;n/a;;;
   Bind and invalidate a window;4.31 k;n/a;n/a;n/a;;;
   Kernel registration and Read with invalidate 4 KiB;17.0 k;105 k;54.6 k;n/a;3.21x;1x;yes
   Kernel registration and Read with invalidate 256 KiB, per MiB;1.94 M;20.2 M;7.41 M;n/a;3.81x;1x;yes
   Kernel Write 4 KiB;12.1 k;55.4 k;32.7 k;n/a;2.70x;1x;yes
   Kernel Write 256 KiB, per MiB;1.92 M;10.4 M;1.68 M;n/a;0.87x;1x;NO
   Kernel Send 4 KiB;13.7 k;61.2 k;38.7 k;n/a;2.82x;1x;yes
   Kernel Send 256 KiB, per MiB;2.10 M;10.6 M;1.69 M;n/a;0.80x;1x;NO
