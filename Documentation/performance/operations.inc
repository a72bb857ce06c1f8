.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Other operations, Linux 6.12
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;stock siw;siw-gso-crc;plain TCP;Ratio;Goal;Met
   Send 64 B;3.56 k;20.4 k;23.4 k;12.9 k;5.73x;1x;yes
   Send 4 KiB;12.8 k;91.0 k;45.8 k;18.7 k;3.57x;1x;yes
   Send 64 KiB, per MiB;2.30 M;20.6 M;10.5 M;943 k;4.55x;1x;yes
   Send 64 B, into an SRQ;3.59 k;20.7 k;23.8 k;n/a;5.78x;1x;yes
   Send 4 KiB, into an SRQ;12.9 k;91.0 k;45.2 k;n/a;3.50x;1x;yes
   Write 64 B, one per post;16.6 k;17.0 k;19.8 k;15.7 k;1.02x;1x;yes
   Write 4 KiB, one per post;26.5 k;52.9 k;30.4 k;18.5 k;1.15x;1x;yes
   Read 4 KiB, one per post;44.0 k;104 k;57.9 k;n/a;1.32x;1x;yes
   Write with Immediate 64 B;4.27 k;n/a;n/a;n/a;;;
   Write with Immediate 4 KiB;12.8 k;n/a;n/a;n/a;;;
   Fetch-and-add;4.51 k;n/a;n/a;n/a;;;
   Compare-and-swap;4.53 k;n/a;n/a;n/a;;;
   Bind and invalidate a window;4.29 k;n/a;n/a;n/a;;;
   Kernel registration and Read with invalidate 4 KiB;16.9 k;105 k;54.5 k;n/a;3.23x;1x;yes
   Kernel registration and Read with invalidate 256 KiB, per MiB;1.93 M;20.2 M;7.41 M;n/a;3.83x;1x;yes
   Kernel Write 4 KiB;12.1 k;55.4 k;32.7 k;n/a;2.70x;1x;yes
   Kernel Write 256 KiB, per MiB;1.91 M;10.4 M;1.68 M;n/a;0.88x;1x;NO
   Kernel Send 4 KiB;13.9 k;61.2 k;38.7 k;n/a;2.78x;1x;yes
   Kernel Send 256 KiB, per MiB;2.16 M;10.6 M;1.68 M;n/a;0.78x;1x;NO
