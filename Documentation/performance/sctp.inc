.. SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
.. Written by tools/testing/bench/run --manual.

.. csv-table:: SCTP at MTU 1500, Linux 6.12
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;plain SCTP;Ratio;Goal;Met
   Write 64 B;29.7 k;24.8 k;;;
   Write 4 KiB;95.6 k;79.0 k;;;
   Write 64 KiB, per MiB;22.3 M;19.5 M;0.87x;0.67x SCTP;yes
   Write 300,007 B, per MiB;21.0 M;19.2 M;0.92x;0.67x SCTP;yes
   Write 1 MiB, per MiB;21.0 M;19.2 M;0.91x;0.67x SCTP;yes
   Read 1 MiB, per MiB;20.9 M;n/a;;;
   Send 64 KiB, per MiB;23.8 M;19.5 M;;;
   Send round trip 64 B;76.8 k;47.0 k;;;
   NFS 4 KiB random read, depth 16;208 k;n/a;;;
   iSER 4 KiB random read, depth 16;183 k;n/a;;;
   NVMe-oF 4 KiB random read, depth 16;177 k;n/a;;;
   NFS 1 MiB read, depth 4;24.1 M;n/a;;;
   iSER 1 MiB read, depth 4;23.1 M;n/a;;;
   NVMe-oF 1 MiB read, depth 4;23.1 M;n/a;;;
   NFS 1 MiB write, depth 4;23.5 M;n/a;;;
   iSER 1 MiB write, depth 4;23.0 M;n/a;;;
   NVMe-oF 1 MiB write, depth 4;23.1 M;n/a;;;

.. csv-table:: SCTP at MTU 1500, Linux 7.3
   :header-rows: 1
   :delim: ;

   Instructions per operation;weft;plain SCTP;Ratio;Goal;Met
   Write 64 B;23.5 k;30.6 k;;;
   Write 4 KiB;77.6 k;95.0 k;;;
   Write 64 KiB, per MiB;19.0 M;23.4 M;1.24x;0.67x SCTP;yes
   Write 300,007 B, per MiB;18.8 M;23.1 M;1.23x;0.67x SCTP;yes
   Write 1 MiB, per MiB;18.7 M;23.0 M;1.23x;0.67x SCTP;yes
   Read 1 MiB, per MiB;18.9 M;n/a;;;
   Send 64 KiB, per MiB;19.1 M;23.5 M;;;
   Send round trip 64 B;80.7 k;53.3 k;;;
   NFS 4 KiB random read, depth 16;179 k;n/a;;;
   iSER 4 KiB random read, depth 16;201 k;n/a;;;
   NVMe-oF 4 KiB random read, depth 16;194 k;n/a;;;
   NFS 1 MiB read, depth 4;19.7 M;n/a;;;
   iSER 1 MiB read, depth 4;19.2 M;n/a;;;
   NVMe-oF 1 MiB read, depth 4;19.2 M;n/a;;;
   NFS 1 MiB write, depth 4;19.4 M;n/a;;;
   iSER 1 MiB write, depth 4;19.1 M;n/a;;;
   NVMe-oF 1 MiB write, depth 4;19.1 M;n/a;;;
