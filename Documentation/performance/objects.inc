.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Objects, Linux 6.12
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;stock siw;Ratio;Goal;Met
   Register and deregister 4 KiB;21.4 k;22.4 k;1.05x;1x stock;yes
   Register and deregister 1 GiB;15.3 M;25.5 M;1.67x;1x stock;yes
   Create and destroy a PD;11.7 k;11.2 k;0.95x;1x stock;NO
   Create and destroy a CQ;37.8 k;36.9 k;0.98x;1x stock;NO
   Create and destroy a QP;68.6 k;82.0 k;1.20x;1x stock;yes
   Re-register 4 KiB;14.3 k;n/a;;;
   Resize a CQ;35.6 k;n/a;;;
