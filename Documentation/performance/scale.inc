.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Many connections, Linux 6.12
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;stock siw;plain TCP;Ratio;Goal;Met
   Write 256 B, 100 busy queue pairs;3.27 k;15.7 k;n/a;4.81x;;
   Write 256 B, 1,000 busy queue pairs;3.35 k;18.0 k;n/a;+2%;≤ +30%;yes
   Connect, each of 64;337 k;301 k;53.2 k;0.89x;1x stock;NO
   Connect, each of 1,024;365 k;317 k;53.8 k;0.87x;;
   Connect, each of 4,096;373 k;321 k;53.9 k;+2%;≤ +30%;yes
   Disconnect, each of 64;162 k;142 k;36.7 k;0.88x;1x stock;NO
   Disconnect, each of 1,024;165 k;151 k;38.2 k;0.92x;;
   Disconnect, each of 4,096;168 k;158 k;42.8 k;+2%;≤ +30%;yes
   Memory of an idle end, each of 4,096;50.1 KiB;28.6 KiB;4.0 KiB;0.57x;;
