.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Many connections, Linux 6.12
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;stock siw;plain TCP;Ratio;Goal;Met
   Write 256 B, 100 busy queue pairs;3.21 k;15.5 k;n/a;4.82x;;
   Write 256 B, 1,000 busy queue pairs;3.27 k;17.8 k;n/a;+2%;≤ +30%;yes
   Connect, each of 64;296 k;302 k;44.8 k;1.02x;1x stock;yes
   Connect, each of 1,024;320 k;317 k;53.0 k;0.99x;;
   Connect, each of 4,096;329 k;319 k;53.9 k;+3%;≤ +30%;yes
   Disconnect, each of 64;136 k;136 k;37.2 k;1.00x;1x stock;NO
   Disconnect, each of 1,024;140 k;152 k;38.6 k;1.08x;;
   Disconnect, each of 4,096;143 k;158 k;42.9 k;+2%;≤ +30%;yes
   Memory of an idle end, each of 4,096;49.8 KiB;28.5 KiB;4.0 KiB;0.57x;;
