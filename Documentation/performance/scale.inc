.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Many connections, Linux 6.12
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;stock siw;plain TCP;Ratio;Goal;Met
   Write 256 B, 100 busy queue pairs;3.28 k;15.6 k;n/a;4.76x;;
   Write 256 B, 1,000 busy queue pairs;3.36 k;17.8 k;n/a;+2%;≤ +30%;yes
   Connect, each of 64;298 k;302 k;53.2 k;1.01x;1x stock;yes
   Connect, each of 1,024;321 k;316 k;53.9 k;0.98x;;
   Connect, each of 4,096;329 k;321 k;53.9 k;+3%;≤ +30%;yes
   Disconnect, each of 64;136 k;137 k;36.8 k;1.01x;1x stock;yes
   Disconnect, each of 1,024;140 k;152 k;38.5 k;1.08x;;
   Disconnect, each of 4,096;143 k;158 k;43.0 k;+2%;≤ +30%;yes
   Memory of an idle end, each of 4,096;49.8 KiB;28.5 KiB;3.9 KiB;0.57x;;
