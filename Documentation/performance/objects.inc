.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Objects, Linux 6.12
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;stock siw;Ratio;Goal;Met
   Register and deregister 4 KiB;20.4 k;21.5 k;1.05x;1x stock;yes
   Register and deregister 1 GiB;15.3 M;29.3 M;1.91x;1x stock;yes
   Create and destroy a PD;9.97 k;9.98 k;1.00x;1x stock;yes
   Create and destroy a CQ;33.6 k;36.6 k;1.09x;1x stock;yes
   Create and destroy a QP;62.4 k;83.4 k;1.34x;1x stock;yes
   Re-register 4 KiB;9.65 k;n/a;;;
   Resize a CQ;33.2 k;n/a;;;
