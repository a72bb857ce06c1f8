.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Storage on two CPUs, Linux 6.12
   :header-rows: 1
   :delim: ;

   Time per operation;weft;stock siw;siw-gso-crc;plain TCP;Ratio;Goal;Met
   NFS 1 MiB read, depth 4;4.24 ms;29.0 ms;8.16 ms;1.10 ms;6.84x;2x stock;yes
   iSER 1 MiB read, depth 4;3.99 ms;42.1 ms;8.54 ms;7.07 ms;10.55x;2x stock;yes
   NVMe-oF 1 MiB read, depth 4;3.41 ms;30.9 ms;8.40 ms;3.26 ms;9.05x;2x stock;yes
   NFS 1 MiB write, depth 4;4.36 ms;25.9 ms;11.7 ms;1.59 ms;5.94x;2x stock;yes
   iSER 1 MiB write, depth 4;4.10 ms;33.5 ms;12.5 ms;4.96 ms;8.17x;2x stock;yes
   NVMe-oF 1 MiB write, depth 4;4.33 ms;26.9 ms;12.8 ms;1.91 ms;6.21x;2x stock;yes
