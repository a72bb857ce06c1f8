.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: PCI functions, and TCP between host programs, Linux 6.12
   :header-rows: 1
   :delim: ;

   Time per operation;weft;plain TCP;Ratio;Goal;Met
   Write 1 MiB, function to function, per MiB;267 µs;186 µs;0.70x;0.5x TCP;yes
   Guest CPUs busy with that function;0.08;n/a;;;
   Send round trip 64 B, function to function;287 µs;41.4 µs;;;
   Write 1 MiB, function to built-in, per MiB;25.0 ms;n/a;;;
   Guest CPUs busy with that link;0.16;n/a;;;
   Send round trip 64 B, function to built-in;411 µs;n/a;;;
