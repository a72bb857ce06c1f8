.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Other operations, Linux 6.12
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;stock siw;siw-gso-crc;plain TCP;Ratio;Goal;Met
   Send 64 B;3.55 k;19.8 k;23.5 k;14.2 k;5.57x;1x;yes
   Send 4 KiB;12.7 k;91.2 k;45.1 k;16.9 k;3.56x;1x;yes
   Send 64 KiB, per MiB;2.29 M;20.7 M;10.5 M;939 k;4.56x;1x;yes
   Send 64 B, into an SRQ;3.59 k;19.8 k;23.7 k;n/a;5.52x;1x;yes
   Send 4 KiB, into an SRQ;12.7 k;91.1 k;46.2 k;n/a;3.65x;1x;yes
   Write 64 B, one per post;16.6 k;17.0 k;19.8 k;14.3 k;1.02x;1x;yes
   Write 4 KiB, one per post;26.3 k;47.0 k;30.4 k;18.4 k;1.16x;1x;yes
   Read 4 KiB, one per post;43.8 k;105 k;57.9 k;n/a;1.32x;1x;yes
   Write with Immediate 64 B;4.27 k;n/a;n/a;n/a;;;
   Write with Immediate 4 KiB;12.8 k;n/a;n/a;n/a;;;
   Fetch-and-add;4.52 k;n/a;n/a;n/a;;;
   Compare-and-swap;4.53 k;n/a;n/a;n/a;;;
   Bind and invalidate a window;4.25 k;n/a;n/a;n/a;;;
   Kernel registration and Read with invalidate 4 KiB;17.0 k;105 k;54.5 k;n/a;3.21x;1x;yes
   Kernel registration and Read with invalidate 256 KiB, per MiB;2.15 M;20.2 M;7.41 M;n/a;3.45x;1x;yes
   Kernel Write 4 KiB;12.1 k;55.5 k;32.6 k;n/a;2.70x;1x;yes
   Kernel Write 256 KiB, per MiB;2.06 M;10.4 M;1.67 M;n/a;0.81x;1x;NO
   Kernel Send 4 KiB;13.6 k;61.2 k;38.7 k;n/a;2.84x;1x;yes
   Kernel Send 256 KiB, per MiB;2.15 M;10.6 M;1.69 M;n/a;0.78x;1x;NO
