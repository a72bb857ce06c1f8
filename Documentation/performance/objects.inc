.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Objects, Linux 6.12
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;stock siw;Ratio;Goal;Met
   Register and deregister 4 KiB;20.3 k;21.3 k;1.05x;1x stock;yes
   Register and deregister 1 GiB;15.2 M;26.3 M;1.72x;1x stock;yes
   Create and destroy a PD;10.0 k;10.1 k;1.01x;1x stock;yes
   Create and destroy a CQ;33.1 k;36.8 k;1.11x;1x stock;yes
   Create and destroy a QP;60.8 k;83.4 k;1.37x;1x stock;yes
   Re-register 4 KiB;9.65 k;n/a;;;
   Resize a CQ;33.2 k;n/a;;;
