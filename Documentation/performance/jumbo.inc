.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: Verbs at MTU 9000, Linux 6.12
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;stock siw;siw-gso-crc;plain TCP;Ratio;Goal;Met
   Write 64 B;2.20 k;15.2 k;18.0 k;15.1 k;6.92x;;
   Write 4 KiB;8.61 k;29.7 k;36.8 k;13.7 k;3.44x;3x;yes
   Read 4 KiB;10.2 k;44.0 k;51.2 k;n/a;4.29x;;
   Write 1 MiB, per MiB;1.62 M;3.91 M;5.54 M;806 k;2.41x;1.9x;yes
   Write 1 MiB, each signalled, per MiB;1.63 M;2.47 M;3.31 M;n/a;1.51x;1.2x;yes
   Read 1 MiB, per MiB;1.63 M;4.02 M;5.70 M;n/a;2.46x;1.9x;yes
   Send round trip 64 B;41.0 k;40.2 k;45.6 k;29.2 k;0.98x;;
   Send round trip 64 KiB;248 k;345 k;446 k;122 k;1.39x;;
