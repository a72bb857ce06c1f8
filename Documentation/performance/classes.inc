.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Traffic classes on two CPUs, Linux 6.12
   :header-rows: 1
   :delim: ;

   Time per operation;weft;Ratio;Goal;Met
   Ratio of two streams of 4 KiB Writes, weighted 3 to 1;2.98;;≥ 2.70, ≤ 3.30;yes
   Ratio of two streams of 64 KiB Writes, weighted 3 to 1;3.03;;≥ 2.70, ≤ 3.30;yes
   64 B round trip beside eight streams, 99th percentile, equal weights;232 ms;;;
   64 B round trip beside eight streams, 99th percentile, weighted 100 to 1;1.18 ms;-99%;≤ -75%;yes
