.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Storage, Linux 6.12
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;stock siw;siw-gso-crc;plain TCP;Ratio;Goal;Met
   NFS 4 KiB random read, depth 16;99.7 k;198 k;147 k;75.4 k;1.99x;2x stock;NO
   iSER 4 KiB random read, depth 16;44.6 k;165 k;117 k;72.0 k;3.70x;2x stock;yes
   NVMe-oF 4 KiB random read, depth 16;37.1 k;154 k;108 k;80.9 k;4.16x;2x stock;yes
   NFS 1 MiB read, depth 4;3.11 M;24.2 M;6.52 M;1.47 M;2.10x;2x gso-crc;yes
   iSER 1 MiB read, depth 4;2.90 M;24.3 M;6.34 M;5.34 M;2.19x;2x gso-crc;yes
   NVMe-oF 1 MiB read, depth 4;2.88 M;24.2 M;6.32 M;4.17 M;2.19x;2x gso-crc;yes
   NFS 1 MiB write, depth 4;3.43 M;21.6 M;8.71 M;1.89 M;2.54x;2x gso-crc;yes
   iSER 1 MiB write, depth 4;2.91 M;21.0 M;8.15 M;4.35 M;2.80x;2x gso-crc;yes
   NVMe-oF 1 MiB write, depth 4;2.86 M;21.1 M;8.19 M;2.44 M;2.86x;2x gso-crc;yes

.. csv-table:: Storage, Linux 7.3
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;stock siw;siw-gso-crc;plain TCP;Ratio;Goal;Met
   NFS 4 KiB random read, depth 16;84.3 k;177 k;124 k;76.7 k;2.10x;2x stock;yes
   iSER 4 KiB random read, depth 16;51.4 k;153 k;100 k;70.5 k;2.97x;2x stock;yes
   NVMe-oF 4 KiB random read, depth 16;99.2 k;152 k;126 k;82.2 k;1.53x;2x stock;NO
   NFS 1 MiB read, depth 4;3.02 M;25.6 M;6.80 M;1.65 M;2.25x;2x gso-crc;yes
   iSER 1 MiB read, depth 4;3.16 M;26.0 M;6.92 M;5.92 M;2.19x;2x gso-crc;yes
   NVMe-oF 1 MiB read, depth 4;3.15 M;26.0 M;6.91 M;4.68 M;2.19x;2x gso-crc;yes
   NFS 1 MiB write, depth 4;3.40 M;22.8 M;9.11 M;2.55 M;2.68x;2x gso-crc;yes
   iSER 1 MiB write, depth 4;3.34 M;22.5 M;8.78 M;4.78 M;2.63x;2x gso-crc;yes
   NVMe-oF 1 MiB write, depth 4;3.11 M;22.5 M;8.84 M;3.16 M;2.85x;2x gso-crc;yes
