.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: PCI functions, and TCP between host programs, Linux 6.12
   :header-rows: 1
   :delim: ;

   Time per operation;weft;plain TCP;Ratio;Goal;Met
   Write 1 MiB, function to function, per MiB;238 µs;187 µs;0.78x;0.5x TCP;yes
   Guest CPUs busy with that function;0.13;n/a;;;
   Send round trip 64 B, function to function;328 µs;43.2 µs;;;
   Write 1 MiB, function to built-in, per MiB;2.02 ms;n/a;;;
   Guest CPUs busy with that link;1.47;n/a;;;
   Send round trip 64 B, function to built-in;341 µs;n/a;;;
