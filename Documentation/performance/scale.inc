.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Many connections, Linux 6.12
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;stock siw;plain TCP;Ratio;Goal;Met
   Write 256 B, 100 busy queue pairs;3.28 k;15.5 k;n/a;4.73x;;
   Write 256 B, 1,000 busy queue pairs;3.35 k;17.8 k;n/a;+2%;≤ +30%;yes
   Connect, each of 64;297 k;305 k;52.2 k;1.03x;1x stock;yes
   Connect, each of 1,024;321 k;316 k;53.4 k;0.98x;;
   Connect, each of 4,096;330 k;321 k;54.0 k;+3%;≤ +30%;yes
   Disconnect, each of 64;138 k;140 k;36.5 k;1.01x;1x stock;yes
   Disconnect, each of 1,024;142 k;151 k;38.8 k;1.06x;;
   Disconnect, each of 4,096;144 k;158 k;42.8 k;+2%;≤ +30%;yes
   Memory of an idle end, each of 4,096;49.8 KiB;28.5 KiB;3.9 KiB;0.57x;;
