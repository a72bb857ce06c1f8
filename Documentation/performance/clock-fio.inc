.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Storage on two CPUs, Linux 6.12
   :header-rows: 1
   :delim: ;

   Time per operation;weft;stock siw;siw-gso-crc;plain TCP;Ratio;Goal;Met
   NFS 1 MiB read, depth 4;64.3 ms;40.0 ms;26.9 ms;2.65 ms;0.62x;2x stock;NO
   iSER 1 MiB read, depth 4;69.9 ms;37.8 ms;24.5 ms;7.48 ms;0.54x;2x stock;NO
   NVMe-oF 1 MiB read, depth 4;65.3 ms;34.2 ms;23.4 ms;5.33 ms;0.52x;2x stock;NO
   NFS 1 MiB write, depth 4;61.2 ms;30.3 ms;26.4 ms;3.46 ms;0.49x;2x stock;NO
   iSER 1 MiB write, depth 4;56.2 ms;36.9 ms;25.4 ms;7.73 ms;0.66x;2x stock;NO
   NVMe-oF 1 MiB write, depth 4;56.7 ms;28.5 ms;25.9 ms;3.21 ms;0.50x;2x stock;NO
