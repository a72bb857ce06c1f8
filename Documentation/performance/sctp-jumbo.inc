.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: SCTP at MTU 9000, Linux 6.12
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;plain SCTP;Ratio;Goal;Met
   Write 64 B;29.5 k;24.9 k;;;
   Write 4 KiB;39.9 k;31.2 k;;;
   Write 64 KiB, per MiB;6.57 M;5.10 M;0.78x;0.67x SCTP;yes
   Write 300,007 B, per MiB;5.99 M;4.86 M;0.81x;0.67x SCTP;yes
   Write 1 MiB, per MiB;5.43 M;4.77 M;0.88x;0.67x SCTP;yes
   Read 1 MiB, per MiB;5.49 M;n/a;;;
   Send 64 KiB, per MiB;6.73 M;5.01 M;;;
   Send round trip 64 B;81.5 k;47.0 k;;;

.. csv-table:: SCTP at MTU 9000, Linux 7.3
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;plain SCTP;Ratio;Goal;Met
   Write 64 B;23.4 k;30.4 k;;;
   Write 4 KiB;34.1 k;35.5 k;;;
   Write 64 KiB, per MiB;5.97 M;5.49 M;0.92x;0.67x SCTP;yes
   Write 300,007 B, per MiB;5.74 M;5.23 M;0.91x;0.67x SCTP;yes
   Write 1 MiB, per MiB;5.48 M;5.21 M;0.95x;0.67x SCTP;yes
   Read 1 MiB, per MiB;5.51 M;n/a;;;
   Send 64 KiB, per MiB;6.06 M;5.49 M;;;
   Send round trip 64 B;80.6 k;53.3 k;;;
