.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Verbs at MTU 9000, Linux 6.12
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;stock siw;siw-gso-crc;plain TCP;Ratio;Goal;Met
   Write 64 B;2.16 k;14.8 k;17.7 k;12.2 k;6.83x;;
   Write 4 KiB;8.48 k;29.2 k;36.6 k;14.1 k;3.45x;3x;yes
   Read 4 KiB;11.1 k;43.7 k;51.0 k;n/a;3.95x;;
   Write 1 MiB, per MiB;1.58 M;3.89 M;5.53 M;814 k;2.46x;1.9x;yes
   Write 1 MiB, each signalled, per MiB;1.59 M;2.46 M;3.31 M;n/a;1.54x;1.2x;yes
   Read 1 MiB, per MiB;1.58 M;4.01 M;5.69 M;n/a;2.54x;1.9x;yes
   Send round trip 64 B;39.9 k;40.2 k;45.6 k;29.2 k;1.01x;;
   Send round trip 64 KiB;243 k;344 k;446 k;122 k;1.41x;;

.. csv-table:: Verbs at MTU 9000, Linux 7.3
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;stock siw;siw-gso-crc;plain TCP;Ratio;Goal;Met
   Write 64 B;2.08 k;15.7 k;16.0 k;17.4 k;7.56x;;
   Write 4 KiB;8.41 k;31.1 k;32.7 k;19.8 k;3.69x;3x;yes
   Read 4 KiB;11.1 k;44.9 k;47.4 k;n/a;4.05x;;
   Write 1 MiB, per MiB;1.58 M;4.09 M;3.66 M;728 k;2.33x;1.9x;yes
   Write 1 MiB, each signalled, per MiB;1.59 M;2.56 M;1.80 M;n/a;1.13x;1.2x;NO
   Read 1 MiB, per MiB;1.58 M;4.22 M;3.80 M;n/a;2.40x;1.9x;yes
   Send round trip 64 B;47.3 k;47.0 k;47.5 k;35.0 k;0.99x;;
   Send round trip 64 KiB;253 k;364 k;267 k;118 k;1.06x;;
