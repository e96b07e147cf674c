# shellcheck shell=bash
# How to build for and start each MPI library that the shim is tested with. The ranks talk over
# shared memory and loopback only.

tools=${DDT_TOOLS:-/opt/ddt}
export UCX_TLS=self,sm HWLOC_COMPONENTS=-opencl MPICH_CC=gcc OMPI_CC=gcc MPICH_FC=gfortran OMPI_FC=gfortran

install_tool() {
	local name=$1 program=$2
	shift 2
	[ -x "$tools/$name/bin/$program" ] || micromamba create -q -y -p "$tools/$name" -c conda-forge "$@"
}

install_mpi4py() { install_tool mpi4py python mpich=5.0.2 mpi4py mpi4py-fft numpy; }

# select_library sets mpicc and launcher, and mpifort with the Fortran bindings that Debian's compiler can use.
select_library() {
	local openmpi=(--allow-run-as-root --oversubscribe --bind-to none --mca pml ob1)
	local mpich=(-launcher fork -hosts 127.0.0.1 -iface lo)
	bindings=(77 90 8)
	case $1 in
	openmpi)
		mpicc=mpicc.openmpi mpifort=mpifort.openmpi
		launcher=(mpirun.openmpi "${openmpi[@]}" --mca btl "self,vader" --mca oob_tcp_if_include lo)
		;;
	mpich)
		mpicc=mpicc.mpich mpifort=mpifort.mpich
		launcher=(mpirun.mpich "${mpich[@]}")
		;;
	conda-openmpi)
		package=openmpi=5.0.11
		install_tool openmpi mpicc $package
		mpicc=$tools/openmpi/bin/mpicc mpifort=$tools/openmpi/bin/mpifort bindings=(77)
		launcher=(env LD_LIBRARY_PATH="$tools/openmpi/lib" "$tools/openmpi/bin/mpiexec" "${openmpi[@]}" --mca btl "self,sm" --host localhost:4)
		;;
	conda-mpich)
		package=mpich=5.0.2
		install_tool mpich mpicc $package
		mpicc=$tools/mpich/bin/mpicc mpifort=$tools/mpich/bin/mpifort bindings=(77)
		launcher=(env LD_LIBRARY_PATH="$tools/mpich/lib" MPIR_CVAR_CH4_NETMOD=ucx "$tools/mpich/bin/mpiexec" "${mpich[@]}")
		;;
	*)
		echo "there is no library $1" >&2
		return 1
		;;
	esac
}
