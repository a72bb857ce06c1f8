.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: PCI functions, and TCP between host programs, Linux 6.12
   :header-rows: 1
   :delim: ;

   Time per operation;weft;plain TCP;Ratio;Goal;Met
   Write 1 MiB, function to function, per MiB;380 µs;574 µs;1.51x;0.5x TCP;yes
   Guest CPUs busy with that function;0.08;n/a;;;
   Send round trip 64 B, function to function;319 µs;15.0 µs;;;
   Write 1 MiB, function to built-in, per MiB;3.13 ms;n/a;;;
   Guest CPUs busy with that link;1.43;n/a;;;
   Send round trip 64 B, function to built-in;422 µs;n/a;;;
