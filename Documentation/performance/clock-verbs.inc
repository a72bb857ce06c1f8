.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Verbs on two CPUs, Linux 6.12
   :header-rows: 1
   :delim: ;

   Time per operation;weft;stock siw;siw-gso-crc;plain TCP;Ratio;Goal;Met
   Write 64 B;2.92 µs;21.5 µs;23.7 µs;19.3 µs;7.37x;;
   Write 4 KiB;19.0 µs;117 µs;60.2 µs;25.7 µs;3.17x;;
   Write 1 MiB, per MiB;3.27 ms;26.8 ms;13.0 ms;1.20 ms;3.99x;;
   Read 1 MiB, per MiB;3.39 ms;28.4 ms;13.5 ms;n/a;3.98x;;
   Write 1 MiB, no CRC, per MiB;1.64 ms;n/a;n/a;n/a;;;
   Send round trip 64 B;218 µs;190 µs;172 µs;151 µs;0.79x;;
   Write 1 MiB, two queue pairs, per MiB;2.66 ms;28.5 ms;13.6 ms;1.09 ms;5.12x;;
   CPUs busy with those two;1.93;1.02;1.15;1.57;;≥ 1.50;yes
