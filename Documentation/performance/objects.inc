.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Objects, Linux 6.12
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;stock siw;Ratio;Goal;Met
   Register and deregister 4 KiB;20.7 k;21.5 k;1.04x;1x stock;yes
   Register and deregister 1 GiB;15.3 M;27.0 M;1.77x;1x stock;yes
   Create and destroy a PD;10.1 k;10.0 k;0.99x;1x stock;NO
   Create and destroy a CQ;33.2 k;37.1 k;1.12x;1x stock;yes
   Create and destroy a QP;61.3 k;83.0 k;1.35x;1x stock;yes
   Re-register 4 KiB;9.66 k;n/a;;;
   Resize a CQ;33.2 k;n/a;;;
