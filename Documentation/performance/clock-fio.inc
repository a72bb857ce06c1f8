.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Storage on two CPUs, Linux 6.12
   :header-rows: 1
   :delim: ;

   Time per operation;weft;stock siw;siw-gso-crc;plain TCP;Ratio;Goal;Met
   NFS 1 MiB read, depth 4;5.23 ms;35.5 ms;9.57 ms;1.80 ms;6.79x;2x stock;yes
   iSER 1 MiB read, depth 4;5.40 ms;41.2 ms;9.14 ms;18.4 ms;7.65x;2x stock;yes
   NVMe-oF 1 MiB read, depth 4;4.97 ms;36.3 ms;9.89 ms;4.12 ms;7.31x;2x stock;yes
   NFS 1 MiB write, depth 4;5.62 ms;38.3 ms;12.7 ms;2.59 ms;6.80x;2x stock;yes
   iSER 1 MiB write, depth 4;6.35 ms;38.0 ms;13.9 ms;9.15 ms;5.98x;2x stock;yes
   NVMe-oF 1 MiB write, depth 4;5.20 ms;32.3 ms;16.3 ms;1.96 ms;6.21x;2x stock;yes
