.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Verbs on two CPUs, Linux 6.12
   :header-rows: 1
   :delim: ;

   Time per operation;weft;stock siw;siw-gso-crc;plain TCP;Ratio;Goal;Met
   Write 64 B;2.53 µs;18.7 µs;22.6 µs;14.5 µs;7.36x;;
   Write 4 KiB;17.4 µs;104 µs;54.8 µs;22.1 µs;3.16x;;
   Write 1 MiB, per MiB;2.35 ms;24.7 ms;11.8 ms;1.01 ms;5.01x;;
   Read 1 MiB, per MiB;6.55 ms;25.6 ms;6.60 ms;n/a;1.01x;;
   Write 1 MiB, no CRC, per MiB;714 µs;n/a;n/a;n/a;;;
   Send round trip 64 B;184 µs;172 µs;207 µs;129 µs;0.94x;;
   Write 1 MiB, two queue pairs, per MiB;2.80 ms;23.9 ms;12.2 ms;774 µs;4.36x;;
   CPUs busy with those two;1.58;1.01;1.16;1.70;;≥ 1.50;yes
