.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Markers, and no CRC, Linux 6.12
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;Ratio;Goal;Met
   Write 64 B;2.16 k;;;
   Write 64 B, markers;2.24 k;+4%;≤ +25%;yes
   Write 64 B, no CRC;1.85 k;;;
   Write 4 KiB;10.4 k;;;
   Write 4 KiB, markers;11.8 k;+14%;≤ +25%;yes
   Write 4 KiB, no CRC;7.16 k;;;
   Write 1 MiB, per MiB;1.94 M;;;
   Write 1 MiB, markers, per MiB;2.37 M;+22%;≤ +25%;yes
   Write 1 MiB, no CRC, per MiB;1.22 M;;≤ 1.59 M;yes
   Read 1 MiB, per MiB;1.94 M;;;
   Read 1 MiB, markers, per MiB;2.41 M;+24%;≤ +25%;yes
   Read 1 MiB, no CRC, per MiB;1.23 M;;≤ 1.59 M;yes
