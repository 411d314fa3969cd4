"""The recipe for Spack 1.x. doc/install.md tells how to use it."""

from pathlib import Path

from spack.package import depends_on, variant, version
from spack_repo.builtin.build_systems.autotools import AutotoolsPackage
from spack_repo.builtin.build_systems.cuda import CudaPackage


class Kops(AutotoolsPackage, CudaPackage):  # type: ignore[misc]
    """Tensor kernels for HPC codes: elementwise, normalize, reduce and GEMM."""

    # There is no download site, so Spack looks for the tarball in the working folder.
    url = (Path.cwd() / "kops-0.1.0.tar.gz").as_uri()
    manual_download = True

    version("0.1.0")

    variant("fortran", default=True, description="Build the Fortran module")
    variant("onednn", default=False, description="Use oneDNN as a second GEMM engine")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("pkgconfig", type="build")
    depends_on("hwloc@2.5:")
    depends_on("onednn@2.6: cpu_runtime=omp", when="+onednn")
    depends_on("cuda@13:", when="+cuda")
    depends_on("glib@2.62:", type="test")

    def configure_args(self) -> list[str]:
        args: list[str] = ["--without-mpi", "--without-openblas"]
        args += self.with_or_without("fortran")
        args += self.with_or_without("cuda")
        args += self.with_or_without("onednn", activation_value="prefix")
        if self.spec.satisfies("+cuda") and not self.spec.satisfies("cuda_arch=none"):
            args.append("--with-cuda-arch=" + ",".join(self.spec.variants["cuda_arch"].value))
        return args
