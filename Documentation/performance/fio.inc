.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Storage, Linux 6.12
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;stock siw;siw-gso-crc;plain TCP;Ratio;Goal;Met
   NFS 4 KiB random read, depth 16;99.1 k;198 k;148 k;75.3 k;2.00x;2x stock;NO
   iSER 4 KiB random read, depth 16;44.2 k;165 k;117 k;72.0 k;3.72x;2x stock;yes
   NVMe-oF 4 KiB random read, depth 16;36.9 k;154 k;108 k;81.4 k;4.18x;2x stock;yes
   NFS 1 MiB read, depth 4;3.15 M;24.3 M;6.53 M;1.47 M;2.07x;2x gso-crc;yes
   iSER 1 MiB read, depth 4;2.97 M;24.3 M;6.34 M;5.34 M;2.14x;2x gso-crc;yes
   NVMe-oF 1 MiB read, depth 4;2.96 M;24.2 M;6.32 M;4.17 M;2.14x;2x gso-crc;yes
   NFS 1 MiB write, depth 4;3.59 M;21.6 M;8.71 M;1.89 M;2.43x;2x gso-crc;yes
   iSER 1 MiB write, depth 4;3.04 M;21.0 M;8.14 M;4.70 M;2.67x;2x gso-crc;yes
   NVMe-oF 1 MiB write, depth 4;3.03 M;21.1 M;8.19 M;2.29 M;2.71x;2x gso-crc;yes

.. csv-table:: Storage, Linux 7.3
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;stock siw;siw-gso-crc;plain TCP;Ratio;Goal;Met
   NFS 4 KiB random read, depth 16;83.7 k;177 k;125 k;76.2 k;2.12x;2x stock;yes
   iSER 4 KiB random read, depth 16;46.3 k;152 k;100 k;70.7 k;3.29x;2x stock;yes
   NVMe-oF 4 KiB random read, depth 16;62.1 k;174 k;126 k;82.8 k;2.80x;2x stock;yes
   NFS 1 MiB read, depth 4;3.10 M;25.6 M;6.80 M;1.65 M;2.20x;2x gso-crc;yes
   iSER 1 MiB read, depth 4;3.22 M;26.0 M;6.91 M;5.92 M;2.15x;2x gso-crc;yes
   NVMe-oF 1 MiB read, depth 4;3.22 M;26.0 M;6.90 M;4.72 M;2.15x;2x gso-crc;yes
   NFS 1 MiB write, depth 4;3.54 M;22.8 M;9.10 M;2.54 M;2.57x;2x gso-crc;yes
   iSER 1 MiB write, depth 4;3.45 M;22.5 M;8.78 M;4.80 M;2.54x;2x gso-crc;yes
   NVMe-oF 1 MiB write, depth 4;3.22 M;22.5 M;8.83 M;3.17 M;2.74x;2x gso-crc;yes
