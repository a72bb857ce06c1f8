.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Verbs on two CPUs, Linux 6.12
   :header-rows: 1
   :delim: ;

   Time per operation;weft;stock siw;siw-gso-crc;plain TCP;Ratio;Goal;Met
   Write 64 B;2.71 µs;20.1 µs;22.9 µs;18.2 µs;7.41x;;
   Write 4 KiB;17.8 µs;105 µs;48.5 µs;25.6 µs;2.72x;;
   Write 1 MiB, per MiB;2.41 ms;25.0 ms;10.8 ms;944 µs;4.47x;;
   Read 1 MiB, per MiB;2.33 ms;25.9 ms;12.5 ms;n/a;5.36x;;
   Write 1 MiB, no CRC, per MiB;675 µs;n/a;n/a;n/a;;;
   Send round trip 64 B;190 µs;168 µs;166 µs;158 µs;0.87x;;
   Write 1 MiB, two queue pairs, per MiB;3.30 ms;24.9 ms;12.3 ms;660 µs;3.74x;;
   CPUs busy with those two;1.20;1.01;1.14;1.76;;≥ 1.50;NO
