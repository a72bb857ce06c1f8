.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Storage on two CPUs, Linux 6.12
   :header-rows: 1
   :delim: ;

   Time per operation;weft;stock siw;siw-gso-crc;plain TCP;Ratio;Goal;Met
   NFS 1 MiB read, depth 4;4.59 ms;30.3 ms;8.00 ms;1.18 ms;6.60x;2x stock;yes
   iSER 1 MiB read, depth 4;4.40 ms;30.0 ms;10.5 ms;6.52 ms;6.82x;2x stock;yes
   NVMe-oF 1 MiB read, depth 4;4.15 ms;29.9 ms;8.31 ms;3.93 ms;7.21x;2x stock;yes
   NFS 1 MiB write, depth 4;4.20 ms;26.2 ms;11.6 ms;1.82 ms;6.23x;2x stock;yes
   iSER 1 MiB write, depth 4;5.59 ms;27.5 ms;11.9 ms;5.42 ms;4.91x;2x stock;yes
   NVMe-oF 1 MiB write, depth 4;4.42 ms;27.4 ms;13.0 ms;2.27 ms;6.21x;2x stock;yes
