.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Verbs at MTU 9000, Linux 6.12
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;stock siw;siw-gso-crc;plain TCP;Ratio;Goal;Met
   Write 64 B;2.14 k;14.9 k;17.7 k;10.3 k;6.95x;;
   Write 4 KiB;8.51 k;29.3 k;36.8 k;18.0 k;3.45x;3x;yes
   Read 4 KiB;11.0 k;44.0 k;50.8 k;n/a;3.99x;;
   Write 1 MiB, per MiB;1.58 M;3.91 M;5.55 M;809 k;2.47x;1.9x;yes
   Write 1 MiB, each signalled, per MiB;1.58 M;2.47 M;3.31 M;n/a;1.56x;1.2x;yes
   Read 1 MiB, per MiB;1.59 M;4.02 M;5.69 M;n/a;2.52x;1.9x;yes
   Send round trip 64 B;39.8 k;40.2 k;45.4 k;29.2 k;1.01x;;
   Send round trip 64 KiB;245 k;345 k;446 k;122 k;1.41x;;

.. csv-table:: Verbs at MTU 9000, Linux 7.3
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;stock siw;siw-gso-crc;plain TCP;Ratio;Goal;Met
   Write 64 B;2.08 k;15.8 k;16.1 k;17.3 k;7.59x;;
   Write 4 KiB;8.48 k;31.2 k;33.2 k;19.9 k;3.68x;3x;yes
   Read 4 KiB;11.0 k;45.6 k;48.0 k;n/a;4.16x;;
   Write 1 MiB, per MiB;1.59 M;4.11 M;3.68 M;728 k;2.31x;1.9x;yes
   Write 1 MiB, each signalled, per MiB;1.58 M;2.58 M;1.80 M;n/a;1.14x;1.2x;NO
   Read 1 MiB, per MiB;1.60 M;4.23 M;3.81 M;n/a;2.39x;1.9x;yes
   Send round trip 64 B;47.1 k;46.9 k;47.6 k;34.9 k;1.00x;;
   Send round trip 64 KiB;250 k;364 k;267 k;118 k;1.07x;;
