.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Verbs on two CPUs, Linux 6.12
   :header-rows: 1
   :delim: ;

   Time per operation;weft;stock siw;siw-gso-crc;plain TCP;Ratio;Goal;Met
   Write 64 B;3.78 µs;22.0 µs;23.8 µs;17.3 µs;5.80x;;
   Write 4 KiB;69.5 µs;114 µs;102 µs;29.9 µs;1.47x;;
   Write 1 MiB, per MiB;16.7 ms;24.8 ms;25.1 ms;988 µs;1.48x;;
   Read 1 MiB, per MiB;16.7 ms;27.2 ms;26.3 ms;n/a;1.58x;;
   Write 1 MiB, no CRC, per MiB;5.33 ms;n/a;n/a;n/a;;;
   Send round trip 64 B;206 µs;220 µs;190 µs;160 µs;0.92x;;
   Write 1 MiB, two queue pairs, per MiB;8.50 ms;30.1 ms;25.5 ms;856 µs;3.00x;;
   CPUs busy with those two;1.96;1.01;1.08;1.69;;≥ 1.50;yes
