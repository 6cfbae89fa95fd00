! Finds the density matrix of a chain of molecules by McWeeny's purification, P <- 3 P^2 - 2 P^3, with filtering.
!
! The matrices stay on the device from the first product to the last. The result is checked against the same
! iteration on dense matrices without a filter, and against what defines a density matrix.
program purification
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use dbcsr_acc_sparse
  implicit none

  integer, parameter :: molecules = 40, atoms = 3*molecules
  integer, parameter :: orbitals(3) = [5, 2, 2], occupied(3) = [3, 1, 1] ! of a molecule's atoms
  integer, parameter :: reach = 3                                        ! of the couplings, in atoms
  ! Levels at -1 and 1, which the couplings move by no more than this. The chemical potential is 0.
  real(dp), parameter :: broadening = 0.5_dp
  real(dp), parameter :: filter_eps = 1e-9_dp, tolerance = 100*filter_eps

  integer :: sizes(atoms), starts(atoms + 1), n, atom, step, now
  real(dp), allocatable :: hamiltonian(:, :), dense(:, :), square(:, :), density(:, :)
  real(dp) :: least_occupation, flops(2), errors(3)
  type(sparse_matrix) :: p(0:1)

  sizes = [(orbitals, atom=1, molecules)]
  starts = [(1 + sum(sizes(:atom)), atom=0, atoms)]
  n = sum(sizes)
  allocate (hamiltonian(n, n), dense(n, n), square(n, n), density(n, n))
  hamiltonian = chain_hamiltonian()

  ! The first guess has its eigenvalues between 0 and 1, and those of the occupied states above 1/2.
  dense = (identity() - hamiltonian/(1 + broadening))/2
  least_occupation = (1 + (1 - broadening)/(1 + broadening))/2
  now = 0
  call upload_band(dense, p(now))

  print "(a)", "step  blocks       flops"
  step = 0
  do while (1 - least_occupation > filter_eps)
    call multiply_sparse(1, p(now), p(now), 0, p(1 - now), filter_eps=filter_eps, flops=flops(1))
    call multiply_sparse(-2, p(1 - now), p(now), 3, p(1 - now), filter_eps=filter_eps, flops=flops(2))
    now = 1 - now
    step = step + 1
    print "(i4, i8, es12.3)", step, p(now)%blocks(), sum(flops)

    least_occupation = 3*least_occupation**2 - 2*least_occupation**3
    square = matmul(dense, dense)
    dense = 3*square - 2*matmul(square, dense)
  end do

  density = downloaded(p(now))
  errors(1) = maxval(abs(density - dense))
  errors(2) = maxval(abs(matmul(hamiltonian, density) - matmul(density, hamiltonian)))
  errors(3) = abs(sum(density*identity()) - molecules*sum(occupied))
  print "(a, 3es10.1)", "errors against the dense result, in HP - PH and in the trace:", errors
  if (.not. all(errors < tolerance)) error stop "the density matrix is wrong"
  if (p(now)%blocks() > atoms**2/2) error stop "the filter did not keep the matrix sparse"
  print "(a)", "P matches the dense result"
  call p(0)%free()
  call p(1)%free()

contains

  function identity() result(matrix)
    real(dp), allocatable :: matrix(:, :)
    integer :: i
    allocate (matrix(n, n), source=0.0_dp)
    do i = 1, n
      matrix(i, i) = 1
    end do
  end function

  function chain_hamiltonian() result(h)
    real(dp), allocatable :: h(:, :)
    integer :: a, b, i, j
    allocate (h(n, n), source=0.0_dp)
    do a = 1, atoms
      do b = max(1, a - reach), min(atoms, a + reach)
        do concurrent(i=starts(a):starts(a + 1) - 1, j=starts(b):starts(b + 1) - 1, i /= j)
          h(i, j) = cos(real(i*j, dp))*exp(-real(abs(a - b), dp))
        end do
      end do
    end do
    h = h*broadening/maxval(sum(abs(h), dim=1)) ! Gershgorin's bound
    do a = 1, atoms
      do i = starts(a), starts(a + 1) - 1
        h(i, i) = merge(-1, 1, i - starts(a) < occupied(mod(a - 1, size(occupied)) + 1))
      end do
    end do
  end function

  ! Takes the blocks within reach of the diagonal.
  subroutine upload_band(full, matrix)
    real(dp), intent(in) :: full(:, :)
    type(sparse_matrix), intent(inout) :: matrix
    integer, allocatable :: col_idx(:), offsets(:)
    real(dp), allocatable :: values(:)
    integer :: row_ptr(atoms + 1), a, b

    allocate (col_idx(0), offsets(0), values(0))
    row_ptr(1) = 1
    do a = 1, atoms
      do b = max(1, a - reach), min(atoms, a + reach)
        col_idx = [col_idx, b]
        offsets = [offsets, size(values) + 1]
        values = [values, full(starts(a):starts(a + 1) - 1, starts(b):starts(b + 1) - 1)]
      end do
      row_ptr(a + 1) = size(col_idx) + 1
    end do
    call matrix%upload(sizes, sizes, row_ptr, col_idx, offsets, values)
  end subroutine

  function downloaded(matrix) result(full)
    type(sparse_matrix), intent(in) :: matrix
    real(dp), allocatable :: full(:, :), values(:)
    integer, allocatable :: row_ptr(:), col_idx(:), offsets(:)
    integer :: a, b, i

    call matrix%download(row_ptr, col_idx, offsets, values)
    allocate (full(n, n), source=0.0_dp)
    do a = 1, atoms
      do i = row_ptr(a), row_ptr(a + 1) - 1
        b = col_idx(i)
        full(starts(a):starts(a + 1) - 1, starts(b):starts(b + 1) - 1) = &
          reshape(values(offsets(i):offsets(i) + sizes(a)*sizes(b) - 1), [sizes(a), sizes(b)])
      end do
    end do
  end function
end program
