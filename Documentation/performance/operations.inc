.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Other operations, Linux 6.12
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;stock siw;siw-gso-crc;plain TCP;Ratio;Goal;Met
   Send 64 B;3.60 k;20.3 k;24.3 k;15.7 k;5.63x;1x;yes
   Send 4 KiB;12.8 k;91.4 k;45.7 k;18.0 k;3.56x;1x;yes
   Send 64 KiB, per MiB;2.35 M;20.6 M;10.4 M;983 k;4.45x;1x;yes
   Send 64 B, into an SRQ;3.64 k;21.1 k;24.9 k;n/a;5.79x;1x;yes
   Send 4 KiB, into an SRQ;13.0 k;91.3 k;46.2 k;n/a;3.57x;1x;yes
   Write 64 B, one per post;17.1 k;17.1 k;19.9 k;11.5 k;1.00x;1x;yes
   Write 4 KiB, one per post;26.8 k;47.0 k;32.8 k;18.4 k;1.22x;1x;yes
   Read 4 KiB, one per post;30.3 k;105 k;58.9 k;n/a;1.94x;1x;yes
   Write with Immediate 64 B;4.34 k;n/a;n/a;n/a;;;
   Write with Immediate 4 KiB;13.1 k;n/a;n/a;n/a;;;
   Fetch-and-add;3.99 k;n/a;n/a;n/a;;;
   Compare-and-swap;3.99 k;n/a;n/a;n/a;;;
   Bind and invalidate a window;4.46 k;n/a;n/a;n/a;;;
