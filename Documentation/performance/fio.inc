.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Storage, Linux 6.12
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;stock siw;siw-gso-crc;plain TCP;Ratio;Goal;Met
   NFS 4 KiB random read, depth 16;99.5 k;198 k;148 k;75.2 k;1.99x;2x stock;NO
   iSER 4 KiB random read, depth 16;44.1 k;165 k;117 k;71.8 k;3.74x;2x stock;yes
   NVMe-oF 4 KiB random read, depth 16;37.0 k;154 k;108 k;81.1 k;4.17x;2x stock;yes
   NFS 1 MiB read, depth 4;3.08 M;24.2 M;6.52 M;1.47 M;2.12x;2x gso-crc;yes
   iSER 1 MiB read, depth 4;2.90 M;24.3 M;6.34 M;5.34 M;2.19x;2x gso-crc;yes
   NVMe-oF 1 MiB read, depth 4;2.88 M;24.2 M;6.32 M;4.15 M;2.20x;2x gso-crc;yes
   NFS 1 MiB write, depth 4;3.47 M;21.6 M;8.71 M;1.87 M;2.51x;2x gso-crc;yes
   iSER 1 MiB write, depth 4;2.93 M;21.0 M;8.15 M;4.32 M;2.78x;2x gso-crc;yes
   NVMe-oF 1 MiB write, depth 4;2.90 M;21.1 M;8.19 M;2.29 M;2.83x;2x gso-crc;yes

.. csv-table:: Storage, Linux 7.3
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;stock siw;siw-gso-crc;plain TCP;Ratio;Goal;Met
   NFS 4 KiB random read, depth 16;84.0 k;177 k;123 k;76.3 k;2.11x;2x stock;yes
   iSER 4 KiB random read, depth 16;86.8 k;152 k;100 k;70.7 k;1.75x;2x stock;NO
   NVMe-oF 4 KiB random read, depth 16;99.1 k;158 k;126 k;82.9 k;1.59x;2x stock;NO
   NFS 1 MiB read, depth 4;3.02 M;25.6 M;6.79 M;1.65 M;2.25x;2x gso-crc;yes
   iSER 1 MiB read, depth 4;3.12 M;26.0 M;6.90 M;5.92 M;2.21x;2x gso-crc;yes
   NVMe-oF 1 MiB read, depth 4;3.16 M;25.9 M;6.91 M;4.67 M;2.19x;2x gso-crc;yes
   NFS 1 MiB write, depth 4;3.40 M;22.8 M;9.11 M;2.54 M;2.68x;2x gso-crc;yes
   iSER 1 MiB write, depth 4;3.34 M;22.5 M;8.77 M;4.81 M;2.63x;2x gso-crc;yes
   NVMe-oF 1 MiB write, depth 4;3.13 M;22.5 M;8.83 M;3.12 M;2.82x;2x gso-crc;yes
