.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Storage, Linux 6.12
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;stock siw;siw-gso-crc;plain TCP;Ratio;Goal;Met
   NFS 4 KiB random read, depth 16;94.9 k;198 k;148 k;75.2 k;2.08x;2x stock;yes
   iSER 4 KiB random read, depth 16;88.2 k;165 k;117 k;72.0 k;1.87x;2x stock;NO
   NVMe-oF 4 KiB random read, depth 16;70.6 k;154 k;108 k;80.9 k;2.19x;2x stock;yes
   NFS 1 MiB read, depth 4;3.18 M;24.2 M;6.53 M;1.47 M;2.05x;2x gso-crc;yes
   iSER 1 MiB read, depth 4;3.00 M;24.3 M;6.34 M;5.34 M;2.11x;2x gso-crc;yes
   NVMe-oF 1 MiB read, depth 4;2.99 M;24.2 M;6.32 M;4.15 M;2.11x;2x gso-crc;yes
   NFS 1 MiB write, depth 4;3.64 M;21.6 M;8.71 M;1.87 M;2.39x;2x gso-crc;yes
   iSER 1 MiB write, depth 4;3.31 M;21.0 M;8.15 M;4.71 M;2.46x;2x gso-crc;yes
   NVMe-oF 1 MiB write, depth 4;3.09 M;21.1 M;8.19 M;2.53 M;2.65x;2x gso-crc;yes
