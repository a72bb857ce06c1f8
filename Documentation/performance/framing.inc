.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Markers, and no CRC, Linux 6.12
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;Ratio;Goal;Met
   Write 64 B;2.14 k;;;
   Write 64 B, markers;2.22 k;+4%;≤ +25%;yes
   Write 64 B, no CRC;1.83 k;;;
   Write 4 KiB;10.4 k;;;
   Write 4 KiB, markers;11.7 k;+13%;≤ +25%;yes
   Write 4 KiB, no CRC;7.28 k;;;
   Write 1 MiB, per MiB;2.04 M;;;
   Write 1 MiB, markers, per MiB;2.44 M;+19%;≤ +25%;yes
   Write 1 MiB, no CRC, per MiB;1.37 M;;≤ 1.59 M;yes
   Read 1 MiB, per MiB;2.11 M;;;
   Read 1 MiB, markers, per MiB;2.51 M;+19%;≤ +25%;yes
   Read 1 MiB, no CRC, per MiB;1.42 M;;≤ 1.59 M;yes
