.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Markers, and no CRC, Linux 6.12
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;Ratio;Goal;Met
   Write 64 B;2.20 k;;;
   Write 64 B, markers;2.27 k;+3%;≤ +25%;yes
   Write 64 B, no CRC;1.89 k;;;
   Write 4 KiB;10.6 k;;;
   Write 4 KiB, markers;12.0 k;+12%;≤ +25%;yes
   Write 4 KiB, no CRC;7.52 k;;;
   Write 1 MiB, per MiB;2.10 M;;;
   Write 1 MiB, markers, per MiB;2.49 M;+18%;≤ +25%;yes
   Write 1 MiB, no CRC, per MiB;1.40 M;;≤ 1.59 M;yes
   Read 1 MiB, per MiB;2.16 M;;;
   Read 1 MiB, markers, per MiB;2.55 M;+18%;≤ +25%;yes
   Read 1 MiB, no CRC, per MiB;1.46 M;;≤ 1.59 M;yes
