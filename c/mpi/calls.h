// The functions of MPI that the shim defines or calls. X takes a name and its number of arguments.

#if MPI_VERSION >= 4
#define SINCE_MPI_4(...) __VA_ARGS__
#else
#define SINCE_MPI_4(...)
#endif

#if MPI_VERSION * 100 + MPI_SUBVERSION >= 401
#define SINCE_MPI_4_1(...) __VA_ARGS__
#else
#define SINCE_MPI_4_1(...)
#endif

// Open MPI 5 has sessions, though it claims only MPI 3.1.
#ifdef MPI_SESSION_NULL
#define WITH_SESSIONS(...) __VA_ARGS__
#else
#define WITH_SESSIONS(...)
#endif

// These have the datatype as their third argument.
#define SENDS_IN(X, form) \
	X(Send##form, 6) X(Ssend##form, 6) X(Rsend##form, 6) X(Bsend##form, 6) \
	X(Isend##form, 7) X(Issend##form, 7) X(Irsend##form, 7) X(Ibsend##form, 7) \
	X(Send_init##form, 7) X(Ssend_init##form, 7) X(Rsend_init##form, 7) X(Bsend_init##form, 7)

#define COLLECTIVES_IN(X, form) \
	X(Bcast##form, 5) X(Ibcast##form, 6) X(Scatter##form, 8) X(Iscatter##form, 9) X(Scatterv##form, 9) X(Iscatterv##form, 10) \
	X(Gather##form, 8) X(Igather##form, 9) X(Gatherv##form, 9) X(Igatherv##form, 10) \
	X(Allgather##form, 7) X(Iallgather##form, 8) X(Allgatherv##form, 8) X(Iallgatherv##form, 9) \
	X(Alltoall##form, 7) X(Ialltoall##form, 8) X(Alltoallv##form, 9) X(Ialltoallv##form, 10) \
	X(Alltoallw##form, 9) X(Ialltoallw##form, 10) X(Neighbor_alltoallw##form, 9) X(Ineighbor_alltoallw##form, 10) \
	X(Neighbor_alltoall##form, 7) X(Ineighbor_alltoall##form, 8) \
	X(Neighbor_alltoallv##form, 9) X(Ineighbor_alltoallv##form, 10) \
	X(Neighbor_allgather##form, 7) X(Ineighbor_allgather##form, 8) \
	X(Neighbor_allgatherv##form, 8) X(Ineighbor_allgatherv##form, 9)

#define BOTH_FORMS(X, name, n) X(name, n) SINCE_MPI_4(X(name##_c, n))

// The shim may take these. It takes their PMPI_ twins only from MPI's Fortran bindings.
#define PACKERS(X) BOTH_FORMS(X, Pack, 7)
#define UNPACKERS(X) BOTH_FORMS(X, Unpack, 7)
#define SENDERS(X) SENDS_IN(X, ) SINCE_MPI_4(SENDS_IN(X, _c))
#define COLLECTIVES(X) COLLECTIVES_IN(X, ) SINCE_MPI_4(COLLECTIVES_IN(X, _c))

// These are all the standard's ways to post a receive. The shim must know of each, whether it takes it or not.
#define BLOCKING_RECEIVERS(X) BOTH_FORMS(X, Recv, 7)
#define IMMEDIATE_RECEIVERS(X) BOTH_FORMS(X, Irecv, 7)
#define PERSISTENT_RECEIVERS(X) BOTH_FORMS(X, Recv_init, 7)
#define EXCHANGERS(X) BOTH_FORMS(X, Sendrecv, 12)
#define REPLACERS(X) BOTH_FORMS(X, Sendrecv_replace, 9)
#define IMMEDIATE_EXCHANGERS(X) WITH_SESSIONS(BOTH_FORMS(X, Isendrecv, 12))
#define IMMEDIATE_REPLACERS(X) WITH_SESSIONS(BOTH_FORMS(X, Isendrecv_replace, 9))

// The shim must see every call of these, by either name, to keep its tables true.
#define BOOKKEEPING(X) \
	X(Init, 2) X(Init_thread, 4) X(Finalize, 0) WITH_SESSIONS(X(Session_init, 3) X(Session_finalize, 1)) \
	X(Type_commit, 1) X(Type_dup, 2) X(Type_free, 1) X(Comm_free, 1) X(Comm_disconnect, 1) \
	X(Probe, 4) X(Iprobe, 5) X(Mprobe, 5) X(Improbe, 6) X(Start, 1) X(Startall, 2) X(Cancel, 1) X(Request_free, 1) \
	X(Wait, 2) X(Waitany, 4) X(Waitall, 3) X(Waitsome, 5) X(Test, 3) X(Testany, 5) X(Testall, 4) X(Testsome, 5) \
	X(Request_get_status, 3) \
	SINCE_MPI_4_1(X(Request_get_status_any, 5) X(Request_get_status_all, 4) X(Request_get_status_some, 5))

// The shim only calls these.
#define QUERIES(X) \
	X(Get_version, 2) X(Initialized, 1) X(Query_thread, 1) X(Error_class, 2) X(Get_count, 3) X(Test_cancelled, 2) \
	X(Grequest_start, 5) X(Grequest_complete, 1) X(Comm_rank, 2) X(Comm_size, 2) X(Comm_remote_size, 2) X(Comm_test_inter, 2) X(Topo_test, 2) \
	X(Cartdim_get, 2) X(Cart_shift, 5) X(Graph_neighbors_count, 3) X(Dist_graph_neighbors_count, 4) X(Dist_graph_neighbors, 7) \
	X(Type_size_x, 2) X(Type_get_extent_x, 3) X(Type_get_true_extent_x, 3) X(Type_get_name, 3) \
	X(Type_get_envelope, 5) X(Type_get_contents, 7) X(Type_create_hindexed, 5) \
	SINCE_MPI_4(X(Type_get_envelope_c, 6) X(Type_get_contents_c, 9))

#define ALL_CALLS(X) \
	PACKERS(X) UNPACKERS(X) SENDERS(X) COLLECTIVES(X) BLOCKING_RECEIVERS(X) IMMEDIATE_RECEIVERS(X) PERSISTENT_RECEIVERS(X) \
	EXCHANGERS(X) REPLACERS(X) IMMEDIATE_EXCHANGERS(X) IMMEDIATE_REPLACERS(X) BOOKKEEPING(X) QUERIES(X)
