/* Written by scripts/syscall-tables from the headers of Linux 7.3. Do not edit. */
#include "arch/syscalls/numbers.h"

/* clang-format off */
const char x86_64_calls[] =
	"0:read write open close stat fstat lstat poll lseek mmap mprotect munmap brk "
	"rt_sigaction rt_sigprocmask rt_sigreturn ioctl pread64 pwrite64 readv writev access pipe"
	" select sched_yield mremap msync mincore madvise shmget shmat shmctl dup dup2 pause "
	"nanosleep getitimer alarm setitimer getpid sendfile socket connect accept sendto "
	"recvfrom sendmsg recvmsg shutdown bind listen getsockname getpeername socketpair "
	"setsockopt getsockopt clone fork vfork execve exit wait4 kill uname semget semop semctl "
	"shmdt msgget msgsnd msgrcv msgctl fcntl flock fsync fdatasync truncate ftruncate "
	"getdents getcwd chdir fchdir rename mkdir rmdir creat link unlink symlink readlink chmod"
	" fchmod chown fchown lchown umask gettimeofday getrlimit getrusage sysinfo times ptrace "
	"getuid syslog getgid setuid setgid geteuid getegid setpgid getppid getpgrp setsid "
	"setreuid setregid getgroups setgroups setresuid getresuid setresgid getresgid getpgid "
	"setfsuid setfsgid getsid capget capset rt_sigpending rt_sigtimedwait rt_sigqueueinfo "
	"rt_sigsuspend sigaltstack utime mknod uselib personality ustat statfs fstatfs sysfs "
	"getpriority setpriority sched_setparam sched_getparam sched_setscheduler "
	"sched_getscheduler sched_get_priority_max sched_get_priority_min sched_rr_get_interval "
	"mlock munlock mlockall munlockall vhangup modify_ldt pivot_root _sysctl prctl arch_prctl"
	" adjtimex setrlimit chroot sync acct settimeofday mount umount2 swapon swapoff reboot "
	"sethostname setdomainname iopl ioperm create_module init_module delete_module "
	"get_kernel_syms query_module quotactl nfsservctl getpmsg putpmsg afs_syscall tuxcall "
	"security gettid readahead setxattr lsetxattr fsetxattr getxattr lgetxattr fgetxattr "
	"listxattr llistxattr flistxattr removexattr lremovexattr fremovexattr tkill time futex "
	"sched_setaffinity sched_getaffinity set_thread_area io_setup io_destroy io_getevents "
	"io_submit io_cancel get_thread_area lookup_dcookie epoll_create epoll_ctl_old "
	"epoll_wait_old remap_file_pages getdents64 set_tid_address restart_syscall semtimedop "
	"fadvise64 timer_create timer_settime timer_gettime timer_getoverrun timer_delete "
	"clock_settime clock_gettime clock_getres clock_nanosleep exit_group epoll_wait epoll_ctl"
	" tgkill utimes vserver mbind set_mempolicy get_mempolicy mq_open mq_unlink mq_timedsend "
	"mq_timedreceive mq_notify mq_getsetattr kexec_load waitid add_key request_key keyctl "
	"ioprio_set ioprio_get inotify_init inotify_add_watch inotify_rm_watch migrate_pages "
	"openat mkdirat mknodat fchownat futimesat newfstatat unlinkat renameat linkat symlinkat "
	"readlinkat fchmodat faccessat pselect6 ppoll unshare set_robust_list get_robust_list "
	"splice tee sync_file_range vmsplice move_pages utimensat epoll_pwait signalfd "
	"timerfd_create eventfd fallocate timerfd_settime timerfd_gettime accept4 signalfd4 "
	"eventfd2 epoll_create1 dup3 pipe2 inotify_init1 preadv pwritev rt_tgsigqueueinfo "
	"perf_event_open recvmmsg fanotify_init fanotify_mark prlimit64 name_to_handle_at "
	"open_by_handle_at clock_adjtime syncfs sendmmsg setns getcpu process_vm_readv "
	"process_vm_writev kcmp finit_module sched_setattr sched_getattr renameat2 seccomp "
	"getrandom memfd_create kexec_file_load bpf execveat userfaultfd membarrier mlock2 "
	"copy_file_range preadv2 pwritev2 pkey_mprotect pkey_alloc pkey_free statx io_pgetevents "
	"rseq uretprobe uprobe 424:pidfd_send_signal io_uring_setup io_uring_enter "
	"io_uring_register open_tree move_mount fsopen fsconfig fsmount fspick pidfd_open clone3 "
	"close_range openat2 pidfd_getfd faccessat2 process_madvise epoll_pwait2 mount_setattr "
	"quotactl_fd landlock_create_ruleset landlock_add_rule landlock_restrict_self "
	"memfd_secret process_mrelease futex_waitv set_mempolicy_home_node cachestat fchmodat2 "
	"map_shadow_stack futex_wake futex_wait futex_requeue statmount listmount "
	"lsm_get_self_attr lsm_set_self_attr lsm_list_modules mseal setxattrat getxattrat "
	"listxattrat removexattrat open_tree_attr file_getattr file_setattr listns "
	"rseq_slice_yield fchroot";

static const char x86_64_errors[] =
	"1:EPERM ENOENT ESRCH EINTR EIO ENXIO E2BIG ENOEXEC EBADF ECHILD EAGAIN ENOMEM EACCES "
	"EFAULT ENOTBLK EBUSY EEXIST EXDEV ENODEV ENOTDIR EISDIR EINVAL ENFILE EMFILE ENOTTY "
	"ETXTBSY EFBIG ENOSPC ESPIPE EROFS EMLINK EPIPE EDOM ERANGE EDEADLK ENAMETOOLONG ENOLCK "
	"ENOSYS ENOTEMPTY ELOOP 42:ENOMSG EIDRM ECHRNG EL2NSYNC EL3HLT EL3RST ELNRNG EUNATCH "
	"ENOCSI EL2HLT EBADE EBADR EXFULL ENOANO EBADRQC EBADSLT 59:EBFONT ENOSTR ENODATA ETIME "
	"ENOSR ENONET ENOPKG EREMOTE ENOLINK EADV ESRMNT ECOMM EPROTO EMULTIHOP EDOTDOT EBADMSG "
	"EOVERFLOW ENOTUNIQ EBADFD EREMCHG ELIBACC ELIBBAD ELIBSCN ELIBMAX ELIBEXEC EILSEQ "
	"ERESTART ESTRPIPE EUSERS ENOTSOCK EDESTADDRREQ EMSGSIZE EPROTOTYPE ENOPROTOOPT "
	"EPROTONOSUPPORT ESOCKTNOSUPPORT EOPNOTSUPP EPFNOSUPPORT EAFNOSUPPORT EADDRINUSE "
	"EADDRNOTAVAIL ENETDOWN ENETUNREACH ENETRESET ECONNABORTED ECONNRESET ENOBUFS EISCONN "
	"ENOTCONN ESHUTDOWN ETOOMANYREFS ETIMEDOUT ECONNREFUSED EHOSTDOWN EHOSTUNREACH EALREADY "
	"EINPROGRESS ESTALE EUCLEAN ENOTNAM ENAVAIL EISNAM EREMOTEIO EDQUOT ENOMEDIUM EMEDIUMTYPE"
	" ECANCELED ENOKEY EKEYEXPIRED EKEYREVOKED EKEYREJECTED EOWNERDEAD ENOTRECOVERABLE "
	"ERFKILL EHWPOISON EFTYPE";

static const char x86_64_signals[] =
	"1:HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT"
	" STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS";

static const char x86_64_mask_changes[] =
	"0:BLOCK UNBLOCK SETMASK";

static const char x86_64_fcntl_commands[] =
	"0:DUPFD GETFD SETFD GETFL SETFL GETLK SETLK SETLKW SETOWN GETOWN SETSIG GETSIG "
	"15:SETOWN_EX GETOWN_EX GETOWNER_UIDS 36:OFD_GETLK OFD_SETLK OFD_SETLKW 1024:SETLEASE "
	"GETLEASE NOTIFY DUPFD_QUERY 1030:DUPFD_CLOEXEC SETPIPE_SZ GETPIPE_SZ ADD_SEALS GET_SEALS"
	" GET_RW_HINT SET_RW_HINT GET_FILE_RW_HINT SET_FILE_RW_HINT GETDELEG SETDELEG";

static const char x86_64_seek_origins[] =
	"0:SET CUR END DATA HOLE";

static const char x86_64_advice[] =
	"0:NORMAL RANDOM SEQUENTIAL WILLNEED DONTNEED 8:FREE REMOVE DONTFORK DOFORK MERGEABLE "
	"UNMERGEABLE HUGEPAGE NOHUGEPAGE DONTDUMP DODUMP WIPEONFORK KEEPONFORK COLD PAGEOUT "
	"POPULATE_READ POPULATE_WRITE DONTNEED_LOCKED COLLAPSE 100:HWPOISON SOFT_OFFLINE "
	"GUARD_INSTALL GUARD_REMOVE";

static const char x86_64_resources[] =
	"0:CPU FSIZE DATA STACK CORE RSS NPROC NOFILE MEMLOCK AS LOCKS SIGPENDING MSGQUEUE NICE "
	"RTPRIO RTTIME";

static const char x86_64_clocks[] =
	"0:REALTIME MONOTONIC PROCESS_CPUTIME_ID THREAD_CPUTIME_ID MONOTONIC_RAW REALTIME_COARSE "
	"MONOTONIC_COARSE BOOTTIME REALTIME_ALARM BOOTTIME_ALARM 11:TAI";

static const char x86_64_futex_operations[] =
	"0:WAIT WAKE 3:REQUEUE CMP_REQUEUE WAKE_OP LOCK_PI UNLOCK_PI TRYLOCK_PI WAIT_BITSET "
	"WAKE_BITSET WAIT_REQUEUE_PI CMP_REQUEUE_PI LOCK_PI2";

static const char x86_64_prctl_options[] =
	"1:SET_PDEATHSIG GET_PDEATHSIG GET_DUMPABLE SET_DUMPABLE GET_UNALIGN SET_UNALIGN "
	"GET_KEEPCAPS SET_KEEPCAPS GET_FPEMU SET_FPEMU GET_FPEXC SET_FPEXC GET_TIMING SET_TIMING "
	"SET_NAME GET_NAME 19:GET_ENDIAN SET_ENDIAN GET_SECCOMP SET_SECCOMP CAPBSET_READ "
	"CAPBSET_DROP GET_TSC SET_TSC GET_SECUREBITS SET_SECUREBITS SET_TIMERSLACK GET_TIMERSLACK"
	" 35:SET_MM SET_CHILD_SUBREAPER GET_CHILD_SUBREAPER SET_NO_NEW_PRIVS GET_NO_NEW_PRIVS "
	"GET_TID_ADDRESS SET_THP_DISABLE GET_THP_DISABLE 45:SET_FP_MODE GET_FP_MODE "
	"52:GET_SPECULATION_CTRL SET_SPECULATION_CTRL 55:SET_TAGGED_ADDR_CTRL "
	"GET_TAGGED_ADDR_CTRL SET_IO_FLUSHER GET_IO_FLUSHER SET_SYSCALL_USER_DISPATCH 65:SET_MDWE"
	" GET_MDWE SET_MEMORY_MERGE GET_MEMORY_MERGE 74:GET_SHADOW_STACK_STATUS "
	"SET_SHADOW_STACK_STATUS 80:GET_CFI SET_CFI 1096112214:GET_AUXV 1398164801:SET_VMA "
	"1499557217:SET_PTRACER";

static const char x86_64_open_flags[] =
	"0x101000:SYNC 0x410000:TMPFILE 0x40:CREAT 0x80:EXCL 0x100:NOCTTY 0x200:TRUNC "
	"0x400:APPEND 0x800:NONBLOCK 0x1000:DSYNC 0x4000:DIRECT 0x8000:LARGEFILE "
	"0x10000:DIRECTORY 0x20000:NOFOLLOW 0x40000:NOATIME 0x80000:CLOEXEC 0x200000:PATH "
	"0x4000000:EMPTYPATH";

static const char x86_64_at_flags[] =
	"0x100:SYMLINK_NOFOLLOW 0x400:SYMLINK_FOLLOW 0x800:NO_AUTOMOUNT 0x1000:EMPTY_PATH "
	"0x2000:STATX_FORCE_SYNC 0x4000:STATX_DONT_SYNC 0x8000:RECURSIVE";

static const char x86_64_protections[] =
	"0x1:READ 0x2:WRITE 0x4:EXEC 0x8:SEM 0x1000000:GROWSDOWN 0x2000000:GROWSUP";

static const char x86_64_map_flags[] =
	"0x3:SHARED_VALIDATE 0x1:SHARED 0x2:PRIVATE 0x8:DROPPABLE 0x10:FIXED 0x20:ANONYMOUS "
	"0x40:32BIT 0x80:ABOVE4G 0x100:GROWSDOWN 0x800:DENYWRITE 0x1000:EXECUTABLE 0x2000:LOCKED "
	"0x4000:NORESERVE 0x8000:POPULATE 0x10000:NONBLOCK 0x20000:STACK 0x40000:HUGETLB "
	"0x80000:SYNC 0x100000:FIXED_NOREPLACE";

static const char x86_64_remap_flags[] =
	"0x1:MAYMOVE 0x2:FIXED 0x4:DONTUNMAP";

static const char x86_64_clone_flags[] =
	"0x100:VM 0x200:FS 0x400:FILES 0x800:SIGHAND 0x1000:PIDFD 0x2000:PTRACE 0x4000:VFORK "
	"0x8000:PARENT 0x10000:THREAD 0x20000:NEWNS 0x40000:SYSVSEM 0x80000:SETTLS "
	"0x100000:PARENT_SETTID 0x200000:CHILD_CLEARTID 0x400000:DETACHED 0x800000:UNTRACED "
	"0x1000000:CHILD_SETTID 0x2000000:NEWCGROUP 0x4000000:NEWUTS 0x8000000:NEWIPC "
	"0x10000000:NEWUSER 0x20000000:NEWPID 0x40000000:NEWNET 0x80000000:IO";

static const char x86_64_random_flags[] =
	"0x1:NONBLOCK 0x2:RANDOM 0x4:INSECURE";

static const char x86_64_wait_flags[] =
	"0x1:NOHANG 0x2:UNTRACED 0x4:EXITED 0x8:CONTINUED 0x1000000:NOWAIT 0x20000000:NOTHREAD "
	"0x40000000:ALL 0x80000000:CLONE";

const struct abi_numbers x86_64_numbers = {
	.calls = x86_64_calls,
	.errors = x86_64_errors,
	.signals = x86_64_signals,
	.mask_changes = x86_64_mask_changes,
	.fcntl_commands = x86_64_fcntl_commands,
	.seek_origins = x86_64_seek_origins,
	.advice = x86_64_advice,
	.resources = x86_64_resources,
	.clocks = x86_64_clocks,
	.futex_operations = x86_64_futex_operations,
	.prctl_options = x86_64_prctl_options,
	.open_flags = x86_64_open_flags,
	.at_flags = x86_64_at_flags,
	.protections = x86_64_protections,
	.map_flags = x86_64_map_flags,
	.remap_flags = x86_64_remap_flags,
	.clone_flags = x86_64_clone_flags,
	.random_flags = x86_64_random_flags,
	.wait_flags = x86_64_wait_flags,
};

const char x32_calls[] =
	"1073741824:read write open close stat fstat lstat poll lseek mmap mprotect munmap brk "
	"1073741838:rt_sigprocmask 1073741841:pread64 pwrite64 1073741845:access pipe select "
	"sched_yield mremap msync mincore madvise shmget shmat shmctl dup dup2 pause nanosleep "
	"getitimer alarm setitimer getpid sendfile socket connect accept sendto "
	"1073741872:shutdown bind listen getsockname getpeername socketpair 1073741880:clone fork"
	" vfork 1073741884:exit wait4 kill uname semget semop semctl shmdt msgget msgsnd msgrcv "
	"msgctl fcntl flock fsync fdatasync truncate ftruncate getdents getcwd chdir fchdir "
	"rename mkdir rmdir creat link unlink symlink readlink chmod fchmod chown fchown lchown "
	"umask gettimeofday getrlimit getrusage sysinfo times 1073741926:getuid syslog getgid "
	"setuid setgid geteuid getegid setpgid getppid getpgrp setsid setreuid setregid getgroups"
	" setgroups setresuid getresuid setresgid getresgid getpgid setfsuid setfsgid getsid "
	"capget capset 1073741954:rt_sigsuspend 1073741956:utime mknod 1073741959:personality "
	"ustat statfs fstatfs sysfs getpriority setpriority sched_setparam sched_getparam "
	"sched_setscheduler sched_getscheduler sched_get_priority_max sched_get_priority_min "
	"sched_rr_get_interval mlock munlock mlockall munlockall vhangup modify_ldt pivot_root "
	"1073741981:prctl arch_prctl adjtimex setrlimit chroot sync acct settimeofday mount "
	"umount2 swapon swapoff reboot sethostname setdomainname iopl ioperm "
	"1073741999:init_module delete_module 1073742003:quotactl 1073742005:getpmsg putpmsg "
	"afs_syscall tuxcall security gettid readahead setxattr lsetxattr fsetxattr getxattr "
	"lgetxattr fgetxattr listxattr llistxattr flistxattr removexattr lremovexattr "
	"fremovexattr tkill time futex sched_setaffinity sched_getaffinity 1073742031:io_destroy "
	"io_getevents 1073742034:io_cancel 1073742036:lookup_dcookie epoll_create "
	"1073742040:remap_file_pages getdents64 set_tid_address restart_syscall semtimedop "
	"fadvise64 1073742047:timer_settime timer_gettime timer_getoverrun timer_delete "
	"clock_settime clock_gettime clock_getres clock_nanosleep exit_group epoll_wait epoll_ctl"
	" tgkill utimes 1073742061:mbind set_mempolicy get_mempolicy mq_open mq_unlink "
	"mq_timedsend mq_timedreceive 1073742069:mq_getsetattr 1073742072:add_key request_key "
	"keyctl ioprio_set ioprio_get inotify_init inotify_add_watch inotify_rm_watch "
	"migrate_pages openat mkdirat mknodat fchownat futimesat newfstatat unlinkat renameat "
	"linkat symlinkat readlinkat fchmodat faccessat pselect6 ppoll unshare 1073742099:splice "
	"tee sync_file_range 1073742104:utimensat epoll_pwait signalfd timerfd_create eventfd "
	"fallocate timerfd_settime timerfd_gettime accept4 signalfd4 eventfd2 epoll_create1 dup3 "
	"pipe2 inotify_init1 1073742122:perf_event_open 1073742124:fanotify_init fanotify_mark "
	"prlimit64 name_to_handle_at open_by_handle_at clock_adjtime syncfs 1073742132:setns "
	"getcpu 1073742136:kcmp finit_module sched_setattr sched_getattr renameat2 seccomp "
	"getrandom memfd_create kexec_file_load bpf 1073742147:userfaultfd membarrier mlock2 "
	"copy_file_range 1073742153:pkey_mprotect pkey_alloc pkey_free statx io_pgetevents rseq "
	"uretprobe uprobe 1073742248:pidfd_send_signal io_uring_setup io_uring_enter "
	"io_uring_register open_tree move_mount fsopen fsconfig fsmount fspick pidfd_open clone3 "
	"close_range openat2 pidfd_getfd faccessat2 process_madvise epoll_pwait2 mount_setattr "
	"quotactl_fd landlock_create_ruleset landlock_add_rule landlock_restrict_self "
	"memfd_secret process_mrelease futex_waitv set_mempolicy_home_node cachestat fchmodat2 "
	"map_shadow_stack futex_wake futex_wait futex_requeue statmount listmount "
	"lsm_get_self_attr lsm_set_self_attr lsm_list_modules mseal setxattrat getxattrat "
	"listxattrat removexattrat open_tree_attr file_getattr file_setattr listns "
	"rseq_slice_yield fchroot 1073742336:rt_sigaction rt_sigreturn ioctl readv writev "
	"recvfrom sendmsg recvmsg execve ptrace rt_sigpending rt_sigtimedwait rt_sigqueueinfo "
	"sigaltstack timer_create mq_notify kexec_load waitid set_robust_list get_robust_list "
	"vmsplice move_pages preadv pwritev rt_tgsigqueueinfo recvmmsg sendmmsg process_vm_readv "
	"process_vm_writev setsockopt getsockopt io_setup io_submit execveat preadv2 pwritev2";

static const char x32_fcntl_commands[] =
	"0:DUPFD GETFD SETFD GETFL SETFL GETLK SETLK SETLKW SETOWN GETOWN SETSIG GETSIG GETLK64 "
	"SETLK64 SETLKW64 SETOWN_EX GETOWN_EX GETOWNER_UIDS 36:OFD_GETLK OFD_SETLK OFD_SETLKW "
	"1024:SETLEASE GETLEASE NOTIFY DUPFD_QUERY 1030:DUPFD_CLOEXEC SETPIPE_SZ GETPIPE_SZ "
	"ADD_SEALS GET_SEALS GET_RW_HINT SET_RW_HINT GET_FILE_RW_HINT SET_FILE_RW_HINT GETDELEG "
	"SETDELEG";

const struct abi_numbers x32_numbers = {
	.calls = x32_calls,
	.errors = x86_64_errors,
	.signals = x86_64_signals,
	.mask_changes = x86_64_mask_changes,
	.fcntl_commands = x32_fcntl_commands,
	.seek_origins = x86_64_seek_origins,
	.advice = x86_64_advice,
	.resources = x86_64_resources,
	.clocks = x86_64_clocks,
	.futex_operations = x86_64_futex_operations,
	.prctl_options = x86_64_prctl_options,
	.open_flags = x86_64_open_flags,
	.at_flags = x86_64_at_flags,
	.protections = x86_64_protections,
	.map_flags = x86_64_map_flags,
	.remap_flags = x86_64_remap_flags,
	.clone_flags = x86_64_clone_flags,
	.random_flags = x86_64_random_flags,
	.wait_flags = x86_64_wait_flags,
};

const char i386_calls[] =
	"0:restart_syscall exit fork read write open close waitpid creat link unlink execve chdir"
	" time mknod chmod lchown break oldstat lseek getpid mount umount setuid getuid stime "
	"ptrace alarm oldfstat pause utime stty gtty access nice ftime sync kill rename mkdir "
	"rmdir dup pipe times prof brk setgid getgid signal geteuid getegid acct umount2 lock "
	"ioctl fcntl mpx setpgid ulimit oldolduname umask chroot ustat dup2 getppid getpgrp "
	"setsid sigaction sgetmask ssetmask setreuid setregid sigsuspend sigpending sethostname "
	"setrlimit getrlimit getrusage gettimeofday settimeofday getgroups setgroups select "
	"symlink oldlstat readlink uselib swapon reboot readdir mmap munmap truncate ftruncate "
	"fchmod fchown getpriority setpriority profil statfs fstatfs ioperm socketcall syslog "
	"setitimer getitimer stat lstat fstat olduname iopl vhangup idle vm86old wait4 swapoff "
	"sysinfo ipc fsync sigreturn clone setdomainname uname modify_ldt adjtimex mprotect "
	"sigprocmask create_module init_module delete_module get_kernel_syms quotactl getpgid "
	"fchdir bdflush sysfs personality afs_syscall setfsuid setfsgid _llseek getdents "
	"_newselect flock msync readv writev getsid fdatasync _sysctl mlock munlock mlockall "
	"munlockall sched_setparam sched_getparam sched_setscheduler sched_getscheduler "
	"sched_yield sched_get_priority_max sched_get_priority_min sched_rr_get_interval "
	"nanosleep mremap setresuid getresuid vm86 query_module poll nfsservctl setresgid "
	"getresgid prctl rt_sigreturn rt_sigaction rt_sigprocmask rt_sigpending rt_sigtimedwait "
	"rt_sigqueueinfo rt_sigsuspend pread64 pwrite64 chown getcwd capget capset sigaltstack "
	"sendfile getpmsg putpmsg vfork ugetrlimit mmap2 truncate64 ftruncate64 stat64 lstat64 "
	"fstat64 lchown32 getuid32 getgid32 geteuid32 getegid32 setreuid32 setregid32 getgroups32"
	" setgroups32 fchown32 setresuid32 getresuid32 setresgid32 getresgid32 chown32 setuid32 "
	"setgid32 setfsuid32 setfsgid32 pivot_root mincore madvise getdents64 fcntl64 224:gettid "
	"readahead setxattr lsetxattr fsetxattr getxattr lgetxattr fgetxattr listxattr llistxattr"
	" flistxattr removexattr lremovexattr fremovexattr tkill sendfile64 futex "
	"sched_setaffinity sched_getaffinity set_thread_area get_thread_area io_setup io_destroy "
	"io_getevents io_submit io_cancel fadvise64 252:exit_group lookup_dcookie epoll_create "
	"epoll_ctl epoll_wait remap_file_pages set_tid_address timer_create timer_settime "
	"timer_gettime timer_getoverrun timer_delete clock_settime clock_gettime clock_getres "
	"clock_nanosleep statfs64 fstatfs64 tgkill utimes fadvise64_64 vserver mbind "
	"get_mempolicy set_mempolicy mq_open mq_unlink mq_timedsend mq_timedreceive mq_notify "
	"mq_getsetattr kexec_load waitid 286:add_key request_key keyctl ioprio_set ioprio_get "
	"inotify_init inotify_add_watch inotify_rm_watch migrate_pages openat mkdirat mknodat "
	"fchownat futimesat fstatat64 unlinkat renameat linkat symlinkat readlinkat fchmodat "
	"faccessat pselect6 ppoll unshare set_robust_list get_robust_list splice sync_file_range "
	"tee vmsplice move_pages getcpu epoll_pwait utimensat signalfd timerfd_create eventfd "
	"fallocate timerfd_settime timerfd_gettime signalfd4 eventfd2 epoll_create1 dup3 pipe2 "
	"inotify_init1 preadv pwritev rt_tgsigqueueinfo perf_event_open recvmmsg fanotify_init "
	"fanotify_mark prlimit64 name_to_handle_at open_by_handle_at clock_adjtime syncfs "
	"sendmmsg setns process_vm_readv process_vm_writev kcmp finit_module sched_setattr "
	"sched_getattr renameat2 seccomp getrandom memfd_create bpf execveat socket socketpair "
	"bind connect listen accept4 getsockopt setsockopt getsockname getpeername sendto sendmsg"
	" recvfrom recvmsg shutdown userfaultfd membarrier mlock2 copy_file_range preadv2 "
	"pwritev2 pkey_mprotect pkey_alloc pkey_free statx arch_prctl io_pgetevents rseq "
	"393:semget semctl shmget shmctl shmat shmdt msgget msgsnd msgrcv msgctl clock_gettime64 "
	"clock_settime64 clock_adjtime64 clock_getres_time64 clock_nanosleep_time64 "
	"timer_gettime64 timer_settime64 timerfd_gettime64 timerfd_settime64 utimensat_time64 "
	"pselect6_time64 ppoll_time64 416:io_pgetevents_time64 recvmmsg_time64 "
	"mq_timedsend_time64 mq_timedreceive_time64 semtimedop_time64 rt_sigtimedwait_time64 "
	"futex_time64 sched_rr_get_interval_time64 pidfd_send_signal io_uring_setup "
	"io_uring_enter io_uring_register open_tree move_mount fsopen fsconfig fsmount fspick "
	"pidfd_open clone3 close_range openat2 pidfd_getfd faccessat2 process_madvise "
	"epoll_pwait2 mount_setattr quotactl_fd landlock_create_ruleset landlock_add_rule "
	"landlock_restrict_self memfd_secret process_mrelease futex_waitv set_mempolicy_home_node"
	" cachestat fchmodat2 map_shadow_stack futex_wake futex_wait futex_requeue statmount "
	"listmount lsm_get_self_attr lsm_set_self_attr lsm_list_modules mseal setxattrat "
	"getxattrat listxattrat removexattrat open_tree_attr file_getattr file_setattr listns "
	"rseq_slice_yield fchroot";

const struct abi_numbers i386_numbers = {
	.calls = i386_calls,
	.errors = x86_64_errors,
	.signals = x86_64_signals,
	.mask_changes = x86_64_mask_changes,
	.fcntl_commands = x32_fcntl_commands,
	.seek_origins = x86_64_seek_origins,
	.advice = x86_64_advice,
	.resources = x86_64_resources,
	.clocks = x86_64_clocks,
	.futex_operations = x86_64_futex_operations,
	.prctl_options = x86_64_prctl_options,
	.open_flags = x86_64_open_flags,
	.at_flags = x86_64_at_flags,
	.protections = x86_64_protections,
	.map_flags = x86_64_map_flags,
	.remap_flags = x86_64_remap_flags,
	.clone_flags = x86_64_clone_flags,
	.random_flags = x86_64_random_flags,
	.wait_flags = x86_64_wait_flags,
};

const char arm64_calls[] =
	"0:io_setup io_destroy io_submit io_cancel io_getevents setxattr lsetxattr fsetxattr "
	"getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr removexattr lremovexattr "
	"fremovexattr getcwd lookup_dcookie eventfd2 epoll_create1 epoll_ctl epoll_pwait dup dup3"
	" fcntl inotify_init1 inotify_add_watch inotify_rm_watch ioctl ioprio_set ioprio_get "
	"flock mknodat mkdirat unlinkat symlinkat linkat renameat umount2 mount pivot_root "
	"nfsservctl statfs fstatfs truncate ftruncate fallocate faccessat chdir fchdir chroot "
	"fchmod fchmodat fchownat fchown openat close vhangup pipe2 quotactl getdents64 lseek "
	"read write readv writev pread64 pwrite64 preadv pwritev sendfile pselect6 ppoll "
	"signalfd4 vmsplice splice tee readlinkat newfstatat fstat sync fsync fdatasync "
	"sync_file_range timerfd_create timerfd_settime timerfd_gettime utimensat acct capget "
	"capset personality exit exit_group waitid set_tid_address unshare futex set_robust_list "
	"get_robust_list nanosleep getitimer setitimer kexec_load init_module delete_module "
	"timer_create timer_gettime timer_getoverrun timer_settime timer_delete clock_settime "
	"clock_gettime clock_getres clock_nanosleep syslog ptrace sched_setparam "
	"sched_setscheduler sched_getscheduler sched_getparam sched_setaffinity sched_getaffinity"
	" sched_yield sched_get_priority_max sched_get_priority_min sched_rr_get_interval "
	"restart_syscall kill tkill tgkill sigaltstack rt_sigsuspend rt_sigaction rt_sigprocmask "
	"rt_sigpending rt_sigtimedwait rt_sigqueueinfo rt_sigreturn setpriority getpriority "
	"reboot setregid setgid setreuid setuid setresuid getresuid setresgid getresgid setfsuid "
	"setfsgid times setpgid getpgid getsid setsid getgroups setgroups uname sethostname "
	"setdomainname getrlimit setrlimit getrusage umask prctl getcpu gettimeofday settimeofday"
	" adjtimex getpid getppid getuid geteuid getgid getegid gettid sysinfo mq_open mq_unlink "
	"mq_timedsend mq_timedreceive mq_notify mq_getsetattr msgget msgctl msgrcv msgsnd semget "
	"semctl semtimedop semop shmget shmctl shmat shmdt socket socketpair bind listen accept "
	"connect getsockname getpeername sendto recvfrom setsockopt getsockopt shutdown sendmsg "
	"recvmsg readahead brk munmap mremap add_key request_key keyctl clone execve mmap "
	"fadvise64 swapon swapoff mprotect msync mlock munlock mlockall munlockall mincore "
	"madvise remap_file_pages mbind get_mempolicy set_mempolicy migrate_pages move_pages "
	"rt_tgsigqueueinfo perf_event_open accept4 recvmmsg 260:wait4 prlimit64 fanotify_init "
	"fanotify_mark name_to_handle_at open_by_handle_at clock_adjtime syncfs setns sendmmsg "
	"process_vm_readv process_vm_writev kcmp finit_module sched_setattr sched_getattr "
	"renameat2 seccomp getrandom memfd_create bpf execveat userfaultfd membarrier mlock2 "
	"copy_file_range preadv2 pwritev2 pkey_mprotect pkey_alloc pkey_free statx io_pgetevents "
	"rseq kexec_file_load 424:pidfd_send_signal io_uring_setup io_uring_enter "
	"io_uring_register open_tree move_mount fsopen fsconfig fsmount fspick pidfd_open clone3 "
	"close_range openat2 pidfd_getfd faccessat2 process_madvise epoll_pwait2 mount_setattr "
	"quotactl_fd landlock_create_ruleset landlock_add_rule landlock_restrict_self "
	"memfd_secret process_mrelease futex_waitv set_mempolicy_home_node cachestat fchmodat2 "
	"map_shadow_stack futex_wake futex_wait futex_requeue statmount listmount "
	"lsm_get_self_attr lsm_set_self_attr lsm_list_modules mseal setxattrat getxattrat "
	"listxattrat removexattrat open_tree_attr file_getattr file_setattr listns "
	"rseq_slice_yield fchroot";

static const char arm64_open_flags[] =
	"0x101000:SYNC 0x404000:TMPFILE 0x40:CREAT 0x80:EXCL 0x100:NOCTTY 0x200:TRUNC "
	"0x400:APPEND 0x800:NONBLOCK 0x1000:DSYNC 0x4000:DIRECTORY 0x8000:NOFOLLOW 0x10000:DIRECT"
	" 0x20000:LARGEFILE 0x40000:NOATIME 0x80000:CLOEXEC 0x200000:PATH 0x4000000:EMPTYPATH";

static const char arm64_map_flags[] =
	"0x3:SHARED_VALIDATE 0x1:SHARED 0x2:PRIVATE 0x8:DROPPABLE 0x10:FIXED 0x20:ANONYMOUS "
	"0x100:GROWSDOWN 0x800:DENYWRITE 0x1000:EXECUTABLE 0x2000:LOCKED 0x4000:NORESERVE "
	"0x8000:POPULATE 0x10000:NONBLOCK 0x20000:STACK 0x40000:HUGETLB 0x80000:SYNC "
	"0x100000:FIXED_NOREPLACE";

const struct abi_numbers arm64_numbers = {
	.calls = arm64_calls,
	.errors = x86_64_errors,
	.signals = x86_64_signals,
	.mask_changes = x86_64_mask_changes,
	.fcntl_commands = x86_64_fcntl_commands,
	.seek_origins = x86_64_seek_origins,
	.advice = x86_64_advice,
	.resources = x86_64_resources,
	.clocks = x86_64_clocks,
	.futex_operations = x86_64_futex_operations,
	.prctl_options = x86_64_prctl_options,
	.open_flags = arm64_open_flags,
	.at_flags = x86_64_at_flags,
	.protections = x86_64_protections,
	.map_flags = arm64_map_flags,
	.remap_flags = x86_64_remap_flags,
	.clone_flags = x86_64_clone_flags,
	.random_flags = x86_64_random_flags,
	.wait_flags = x86_64_wait_flags,
};

const char arm_calls[] =
	"0:restart_syscall exit fork read write open close 8:creat link unlink execve chdir "
	"14:mknod chmod lchown 19:lseek getpid mount 23:setuid getuid 26:ptrace 29:pause "
	"33:access nice 36:sync kill rename mkdir rmdir dup pipe times 45:brk setgid getgid "
	"49:geteuid getegid acct umount2 54:ioctl fcntl 57:setpgid 60:umask chroot ustat dup2 "
	"getppid getpgrp setsid sigaction 70:setreuid setregid sigsuspend sigpending sethostname "
	"setrlimit 77:getrusage gettimeofday settimeofday getgroups setgroups 83:symlink "
	"85:readlink uselib swapon reboot 91:munmap truncate ftruncate fchmod fchown getpriority "
	"setpriority 99:statfs fstatfs 103:syslog setitimer getitimer stat lstat fstat "
	"111:vhangup 114:wait4 swapoff sysinfo 118:fsync sigreturn clone setdomainname uname "
	"124:adjtimex mprotect sigprocmask 128:init_module delete_module 131:quotactl getpgid "
	"fchdir bdflush sysfs personality 138:setfsuid setfsgid _llseek getdents _newselect flock"
	" msync readv writev getsid fdatasync _sysctl mlock munlock mlockall munlockall "
	"sched_setparam sched_getparam sched_setscheduler sched_getscheduler sched_yield "
	"sched_get_priority_max sched_get_priority_min sched_rr_get_interval nanosleep mremap "
	"setresuid getresuid 168:poll nfsservctl setresgid getresgid prctl rt_sigreturn "
	"rt_sigaction rt_sigprocmask rt_sigpending rt_sigtimedwait rt_sigqueueinfo rt_sigsuspend "
	"pread64 pwrite64 chown getcwd capget capset sigaltstack sendfile 190:vfork ugetrlimit "
	"mmap2 truncate64 ftruncate64 stat64 lstat64 fstat64 lchown32 getuid32 getgid32 geteuid32"
	" getegid32 setreuid32 setregid32 getgroups32 setgroups32 fchown32 setresuid32 "
	"getresuid32 setresgid32 getresgid32 chown32 setuid32 setgid32 setfsuid32 setfsgid32 "
	"getdents64 pivot_root mincore madvise fcntl64 224:gettid readahead setxattr lsetxattr "
	"fsetxattr getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr removexattr "
	"lremovexattr fremovexattr tkill sendfile64 futex sched_setaffinity sched_getaffinity "
	"io_setup io_destroy io_getevents io_submit io_cancel exit_group lookup_dcookie "
	"epoll_create epoll_ctl epoll_wait remap_file_pages 256:set_tid_address timer_create "
	"timer_settime timer_gettime timer_getoverrun timer_delete clock_settime clock_gettime "
	"clock_getres clock_nanosleep statfs64 fstatfs64 tgkill utimes arm_fadvise64_64 "
	"pciconfig_iobase pciconfig_read pciconfig_write mq_open mq_unlink mq_timedsend "
	"mq_timedreceive mq_notify mq_getsetattr waitid socket bind connect listen accept "
	"getsockname getpeername socketpair send sendto recv recvfrom shutdown setsockopt "
	"getsockopt sendmsg recvmsg semop semget semctl msgsnd msgrcv msgget msgctl shmat shmdt "
	"shmget shmctl add_key request_key keyctl semtimedop vserver ioprio_set ioprio_get "
	"inotify_init inotify_add_watch inotify_rm_watch mbind get_mempolicy set_mempolicy openat"
	" mkdirat mknodat fchownat futimesat fstatat64 unlinkat renameat linkat symlinkat "
	"readlinkat fchmodat faccessat pselect6 ppoll unshare set_robust_list get_robust_list "
	"splice arm_sync_file_range tee vmsplice move_pages getcpu epoll_pwait kexec_load "
	"utimensat signalfd timerfd_create eventfd fallocate timerfd_settime timerfd_gettime "
	"signalfd4 eventfd2 epoll_create1 dup3 pipe2 inotify_init1 preadv pwritev "
	"rt_tgsigqueueinfo perf_event_open recvmmsg accept4 fanotify_init fanotify_mark prlimit64"
	" name_to_handle_at open_by_handle_at clock_adjtime syncfs sendmmsg setns "
	"process_vm_readv process_vm_writev kcmp finit_module sched_setattr sched_getattr "
	"renameat2 seccomp getrandom memfd_create bpf execveat userfaultfd membarrier mlock2 "
	"copy_file_range preadv2 pwritev2 pkey_mprotect pkey_alloc pkey_free statx rseq "
	"io_pgetevents migrate_pages kexec_file_load 403:clock_gettime64 clock_settime64 "
	"clock_adjtime64 clock_getres_time64 clock_nanosleep_time64 timer_gettime64 "
	"timer_settime64 timerfd_gettime64 timerfd_settime64 utimensat_time64 pselect6_time64 "
	"ppoll_time64 416:io_pgetevents_time64 recvmmsg_time64 mq_timedsend_time64 "
	"mq_timedreceive_time64 semtimedop_time64 rt_sigtimedwait_time64 futex_time64 "
	"sched_rr_get_interval_time64 pidfd_send_signal io_uring_setup io_uring_enter "
	"io_uring_register open_tree move_mount fsopen fsconfig fsmount fspick pidfd_open clone3 "
	"close_range openat2 pidfd_getfd faccessat2 process_madvise epoll_pwait2 mount_setattr "
	"quotactl_fd landlock_create_ruleset landlock_add_rule landlock_restrict_self "
	"448:process_mrelease futex_waitv set_mempolicy_home_node cachestat fchmodat2 "
	"map_shadow_stack futex_wake futex_wait futex_requeue statmount listmount "
	"lsm_get_self_attr lsm_set_self_attr lsm_list_modules mseal setxattrat getxattrat "
	"listxattrat removexattrat open_tree_attr file_getattr file_setattr listns "
	"rseq_slice_yield fchroot 983041:breakpoint cacheflush usr26 usr32 set_tls get_tls";

static const char arm_signals[] =
	"1:HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT"
	" STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS SWI";

const struct abi_numbers arm_numbers = {
	.calls = arm_calls,
	.errors = x86_64_errors,
	.signals = arm_signals,
	.mask_changes = x86_64_mask_changes,
	.fcntl_commands = x32_fcntl_commands,
	.seek_origins = x86_64_seek_origins,
	.advice = x86_64_advice,
	.resources = x86_64_resources,
	.clocks = x86_64_clocks,
	.futex_operations = x86_64_futex_operations,
	.prctl_options = x86_64_prctl_options,
	.open_flags = arm64_open_flags,
	.at_flags = x86_64_at_flags,
	.protections = x86_64_protections,
	.map_flags = arm64_map_flags,
	.remap_flags = x86_64_remap_flags,
	.clone_flags = x86_64_clone_flags,
	.random_flags = x86_64_random_flags,
	.wait_flags = x86_64_wait_flags,
};

const char ppc64_calls[] =
	"0:restart_syscall exit fork read write open close waitpid creat link unlink execve chdir"
	" time mknod chmod lchown break oldstat lseek getpid mount umount setuid getuid stime "
	"ptrace alarm oldfstat pause utime stty gtty access nice ftime sync kill rename mkdir "
	"rmdir dup pipe times prof brk setgid getgid signal geteuid getegid acct umount2 lock "
	"ioctl fcntl mpx setpgid ulimit oldolduname umask chroot ustat dup2 getppid getpgrp "
	"setsid sigaction sgetmask ssetmask setreuid setregid sigsuspend sigpending sethostname "
	"setrlimit getrlimit getrusage gettimeofday settimeofday getgroups setgroups select "
	"symlink oldlstat readlink uselib swapon reboot readdir mmap munmap truncate ftruncate "
	"fchmod fchown getpriority setpriority profil statfs fstatfs ioperm socketcall syslog "
	"setitimer getitimer stat lstat fstat olduname iopl vhangup idle vm86 wait4 swapoff "
	"sysinfo ipc fsync sigreturn clone setdomainname uname modify_ldt adjtimex mprotect "
	"sigprocmask create_module init_module delete_module get_kernel_syms quotactl getpgid "
	"fchdir bdflush sysfs personality afs_syscall setfsuid setfsgid _llseek getdents "
	"_newselect flock msync readv writev getsid fdatasync _sysctl mlock munlock mlockall "
	"munlockall sched_setparam sched_getparam sched_setscheduler sched_getscheduler "
	"sched_yield sched_get_priority_max sched_get_priority_min sched_rr_get_interval "
	"nanosleep mremap setresuid getresuid query_module poll nfsservctl setresgid getresgid "
	"prctl rt_sigreturn rt_sigaction rt_sigprocmask rt_sigpending rt_sigtimedwait "
	"rt_sigqueueinfo rt_sigsuspend pread64 pwrite64 chown getcwd capget capset sigaltstack "
	"sendfile getpmsg putpmsg vfork ugetrlimit readahead 198:pciconfig_read pciconfig_write "
	"pciconfig_iobase multiplexer getdents64 pivot_root 205:madvise mincore gettid tkill "
	"setxattr lsetxattr fsetxattr getxattr lgetxattr fgetxattr listxattr llistxattr "
	"flistxattr removexattr lremovexattr fremovexattr futex sched_setaffinity "
	"sched_getaffinity 225:tuxcall 227:io_setup io_destroy io_getevents io_submit io_cancel "
	"set_tid_address fadvise64 exit_group lookup_dcookie epoll_create epoll_ctl epoll_wait "
	"remap_file_pages timer_create timer_settime timer_gettime timer_getoverrun timer_delete "
	"clock_settime clock_gettime clock_getres clock_nanosleep swapcontext tgkill utimes "
	"statfs64 fstatfs64 255:rtas sys_debug_setcontext 258:migrate_pages mbind get_mempolicy "
	"set_mempolicy mq_open mq_unlink mq_timedsend mq_timedreceive mq_notify mq_getsetattr "
	"kexec_load add_key request_key keyctl waitid ioprio_set ioprio_get inotify_init "
	"inotify_add_watch inotify_rm_watch spu_run spu_create pselect6 ppoll unshare splice tee "
	"vmsplice openat mkdirat mknodat fchownat futimesat newfstatat unlinkat renameat linkat "
	"symlinkat readlinkat fchmodat faccessat get_robust_list set_robust_list move_pages "
	"getcpu epoll_pwait utimensat signalfd timerfd_create eventfd sync_file_range2 fallocate "
	"subpage_prot timerfd_settime timerfd_gettime signalfd4 eventfd2 epoll_create1 dup3 pipe2"
	" inotify_init1 perf_event_open preadv pwritev rt_tgsigqueueinfo fanotify_init "
	"fanotify_mark prlimit64 socket bind connect listen accept getsockname getpeername "
	"socketpair send sendto recv recvfrom shutdown setsockopt getsockopt sendmsg recvmsg "
	"recvmmsg accept4 name_to_handle_at open_by_handle_at clock_adjtime syncfs sendmmsg setns"
	" process_vm_readv process_vm_writev finit_module kcmp sched_setattr sched_getattr "
	"renameat2 seccomp getrandom memfd_create bpf execveat switch_endian userfaultfd "
	"membarrier 378:mlock2 copy_file_range preadv2 pwritev2 kexec_file_load statx pkey_alloc "
	"pkey_free pkey_mprotect rseq io_pgetevents 392:semtimedop semget semctl shmget shmctl "
	"shmat shmdt msgget msgsnd msgrcv msgctl 424:pidfd_send_signal io_uring_setup "
	"io_uring_enter io_uring_register open_tree move_mount fsopen fsconfig fsmount fspick "
	"pidfd_open clone3 close_range openat2 pidfd_getfd faccessat2 process_madvise "
	"epoll_pwait2 mount_setattr quotactl_fd landlock_create_ruleset landlock_add_rule "
	"landlock_restrict_self 448:process_mrelease futex_waitv set_mempolicy_home_node "
	"cachestat fchmodat2 map_shadow_stack futex_wake futex_wait futex_requeue statmount "
	"listmount lsm_get_self_attr lsm_set_self_attr lsm_list_modules mseal setxattrat "
	"getxattrat listxattrat removexattrat open_tree_attr file_getattr file_setattr listns "
	"rseq_slice_yield fchroot";

static const char ppc64_open_flags[] =
	"0x101000:SYNC 0x404000:TMPFILE 0x40:CREAT 0x80:EXCL 0x100:NOCTTY 0x200:TRUNC "
	"0x400:APPEND 0x800:NONBLOCK 0x1000:DSYNC 0x4000:DIRECTORY 0x8000:NOFOLLOW "
	"0x10000:LARGEFILE 0x20000:DIRECT 0x40000:NOATIME 0x80000:CLOEXEC 0x200000:PATH "
	"0x4000000:EMPTYPATH";

static const char ppc64_map_flags[] =
	"0x3:SHARED_VALIDATE 0x1:SHARED 0x2:PRIVATE 0x8:DROPPABLE 0x10:FIXED 0x20:ANONYMOUS "
	"0x40:NORESERVE 0x80:LOCKED 0x100:GROWSDOWN 0x800:DENYWRITE 0x1000:EXECUTABLE "
	"0x8000:POPULATE 0x10000:NONBLOCK 0x20000:STACK 0x40000:HUGETLB 0x80000:SYNC "
	"0x100000:FIXED_NOREPLACE";

const struct abi_numbers ppc64_numbers = {
	.calls = ppc64_calls,
	.errors = x86_64_errors,
	.signals = x86_64_signals,
	.mask_changes = x86_64_mask_changes,
	.fcntl_commands = x86_64_fcntl_commands,
	.seek_origins = x86_64_seek_origins,
	.advice = x86_64_advice,
	.resources = x86_64_resources,
	.clocks = x86_64_clocks,
	.futex_operations = x86_64_futex_operations,
	.prctl_options = x86_64_prctl_options,
	.open_flags = ppc64_open_flags,
	.at_flags = x86_64_at_flags,
	.protections = x86_64_protections,
	.map_flags = ppc64_map_flags,
	.remap_flags = x86_64_remap_flags,
	.clone_flags = x86_64_clone_flags,
	.random_flags = x86_64_random_flags,
	.wait_flags = x86_64_wait_flags,
};

const char ppc_calls[] =
	"0:restart_syscall exit fork read write open close waitpid creat link unlink execve chdir"
	" time mknod chmod lchown break oldstat lseek getpid mount umount setuid getuid stime "
	"ptrace alarm oldfstat pause utime stty gtty access nice ftime sync kill rename mkdir "
	"rmdir dup pipe times prof brk setgid getgid signal geteuid getegid acct umount2 lock "
	"ioctl fcntl mpx setpgid ulimit oldolduname umask chroot ustat dup2 getppid getpgrp "
	"setsid sigaction sgetmask ssetmask setreuid setregid sigsuspend sigpending sethostname "
	"setrlimit getrlimit getrusage gettimeofday settimeofday getgroups setgroups select "
	"symlink oldlstat readlink uselib swapon reboot readdir mmap munmap truncate ftruncate "
	"fchmod fchown getpriority setpriority profil statfs fstatfs ioperm socketcall syslog "
	"setitimer getitimer stat lstat fstat olduname iopl vhangup idle vm86 wait4 swapoff "
	"sysinfo ipc fsync sigreturn clone setdomainname uname modify_ldt adjtimex mprotect "
	"sigprocmask create_module init_module delete_module get_kernel_syms quotactl getpgid "
	"fchdir bdflush sysfs personality afs_syscall setfsuid setfsgid _llseek getdents "
	"_newselect flock msync readv writev getsid fdatasync _sysctl mlock munlock mlockall "
	"munlockall sched_setparam sched_getparam sched_setscheduler sched_getscheduler "
	"sched_yield sched_get_priority_max sched_get_priority_min sched_rr_get_interval "
	"nanosleep mremap setresuid getresuid query_module poll nfsservctl setresgid getresgid "
	"prctl rt_sigreturn rt_sigaction rt_sigprocmask rt_sigpending rt_sigtimedwait "
	"rt_sigqueueinfo rt_sigsuspend pread64 pwrite64 chown getcwd capget capset sigaltstack "
	"sendfile getpmsg putpmsg vfork ugetrlimit readahead mmap2 truncate64 ftruncate64 stat64 "
	"lstat64 fstat64 pciconfig_read pciconfig_write pciconfig_iobase multiplexer getdents64 "
	"pivot_root fcntl64 madvise mincore gettid tkill setxattr lsetxattr fsetxattr getxattr "
	"lgetxattr fgetxattr listxattr llistxattr flistxattr removexattr lremovexattr "
	"fremovexattr futex sched_setaffinity sched_getaffinity 225:tuxcall sendfile64 io_setup "
	"io_destroy io_getevents io_submit io_cancel set_tid_address fadvise64 exit_group "
	"lookup_dcookie epoll_create epoll_ctl epoll_wait remap_file_pages timer_create "
	"timer_settime timer_gettime timer_getoverrun timer_delete clock_settime clock_gettime "
	"clock_getres clock_nanosleep swapcontext tgkill utimes statfs64 fstatfs64 fadvise64_64 "
	"rtas sys_debug_setcontext 258:migrate_pages mbind get_mempolicy set_mempolicy mq_open "
	"mq_unlink mq_timedsend mq_timedreceive mq_notify mq_getsetattr kexec_load add_key "
	"request_key keyctl waitid ioprio_set ioprio_get inotify_init inotify_add_watch "
	"inotify_rm_watch spu_run spu_create pselect6 ppoll unshare splice tee vmsplice openat "
	"mkdirat mknodat fchownat futimesat fstatat64 unlinkat renameat linkat symlinkat "
	"readlinkat fchmodat faccessat get_robust_list set_robust_list move_pages getcpu "
	"epoll_pwait utimensat signalfd timerfd_create eventfd sync_file_range2 fallocate "
	"subpage_prot timerfd_settime timerfd_gettime signalfd4 eventfd2 epoll_create1 dup3 pipe2"
	" inotify_init1 perf_event_open preadv pwritev rt_tgsigqueueinfo fanotify_init "
	"fanotify_mark prlimit64 socket bind connect listen accept getsockname getpeername "
	"socketpair send sendto recv recvfrom shutdown setsockopt getsockopt sendmsg recvmsg "
	"recvmmsg accept4 name_to_handle_at open_by_handle_at clock_adjtime syncfs sendmmsg setns"
	" process_vm_readv process_vm_writev finit_module kcmp sched_setattr sched_getattr "
	"renameat2 seccomp getrandom memfd_create bpf execveat switch_endian userfaultfd "
	"membarrier 378:mlock2 copy_file_range preadv2 pwritev2 kexec_file_load statx pkey_alloc "
	"pkey_free pkey_mprotect rseq io_pgetevents 393:semget semctl shmget shmctl shmat shmdt "
	"msgget msgsnd msgrcv msgctl clock_gettime64 clock_settime64 clock_adjtime64 "
	"clock_getres_time64 clock_nanosleep_time64 timer_gettime64 timer_settime64 "
	"timerfd_gettime64 timerfd_settime64 utimensat_time64 pselect6_time64 ppoll_time64 "
	"416:io_pgetevents_time64 recvmmsg_time64 mq_timedsend_time64 mq_timedreceive_time64 "
	"semtimedop_time64 rt_sigtimedwait_time64 futex_time64 sched_rr_get_interval_time64 "
	"pidfd_send_signal io_uring_setup io_uring_enter io_uring_register open_tree move_mount "
	"fsopen fsconfig fsmount fspick pidfd_open clone3 close_range openat2 pidfd_getfd "
	"faccessat2 process_madvise epoll_pwait2 mount_setattr quotactl_fd "
	"landlock_create_ruleset landlock_add_rule landlock_restrict_self 448:process_mrelease "
	"futex_waitv set_mempolicy_home_node cachestat fchmodat2 map_shadow_stack futex_wake "
	"futex_wait futex_requeue statmount listmount lsm_get_self_attr lsm_set_self_attr "
	"lsm_list_modules mseal setxattrat getxattrat listxattrat removexattrat open_tree_attr "
	"file_getattr file_setattr listns rseq_slice_yield fchroot";

const struct abi_numbers ppc_numbers = {
	.calls = ppc_calls,
	.errors = x86_64_errors,
	.signals = x86_64_signals,
	.mask_changes = x86_64_mask_changes,
	.fcntl_commands = x32_fcntl_commands,
	.seek_origins = x86_64_seek_origins,
	.advice = x86_64_advice,
	.resources = x86_64_resources,
	.clocks = x86_64_clocks,
	.futex_operations = x86_64_futex_operations,
	.prctl_options = x86_64_prctl_options,
	.open_flags = ppc64_open_flags,
	.at_flags = x86_64_at_flags,
	.protections = x86_64_protections,
	.map_flags = ppc64_map_flags,
	.remap_flags = x86_64_remap_flags,
	.clone_flags = x86_64_clone_flags,
	.random_flags = x86_64_random_flags,
	.wait_flags = x86_64_wait_flags,
};

const char s390x_calls[] =
	"1:exit fork read write open close restart_syscall creat link unlink execve chdir "
	"14:mknod chmod 19:lseek getpid mount umount 26:ptrace alarm 29:pause utime 33:access "
	"nice 36:sync kill rename mkdir rmdir dup pipe times 45:brk 48:signal 51:acct umount2 "
	"54:ioctl fcntl 57:setpgid 60:umask chroot ustat dup2 getppid getpgrp setsid sigaction "
	"72:sigsuspend sigpending sethostname setrlimit 77:getrusage gettimeofday settimeofday "
	"83:symlink 85:readlink uselib swapon reboot readdir mmap munmap truncate ftruncate "
	"fchmod 96:getpriority setpriority 99:statfs fstatfs 102:socketcall syslog setitimer "
	"getitimer stat lstat fstat 110:lookup_dcookie vhangup idle 114:wait4 swapoff sysinfo ipc"
	" fsync sigreturn clone setdomainname uname 124:adjtimex mprotect sigprocmask "
	"create_module init_module delete_module get_kernel_syms quotactl getpgid fchdir bdflush "
	"sysfs personality afs_syscall 141:getdents select flock msync readv writev getsid "
	"fdatasync _sysctl mlock munlock mlockall munlockall sched_setparam sched_getparam "
	"sched_setscheduler sched_getscheduler sched_yield sched_get_priority_max "
	"sched_get_priority_min sched_rr_get_interval nanosleep mremap 167:query_module poll "
	"nfsservctl 172:prctl rt_sigreturn rt_sigaction rt_sigprocmask rt_sigpending "
	"rt_sigtimedwait rt_sigqueueinfo rt_sigsuspend pread64 pwrite64 183:getcwd capget capset "
	"sigaltstack sendfile getpmsg putpmsg vfork getrlimit 198:lchown getuid getgid geteuid "
	"getegid setreuid setregid getgroups setgroups fchown setresuid getresuid setresgid "
	"getresgid chown setuid setgid setfsuid setfsgid pivot_root mincore madvise getdents64 "
	"222:readahead 224:setxattr lsetxattr fsetxattr getxattr lgetxattr fgetxattr listxattr "
	"llistxattr flistxattr removexattr lremovexattr fremovexattr gettid tkill futex "
	"sched_setaffinity sched_getaffinity tgkill 243:io_setup io_destroy io_getevents "
	"io_submit io_cancel exit_group epoll_create epoll_ctl epoll_wait set_tid_address "
	"fadvise64 timer_create timer_settime timer_gettime timer_getoverrun timer_delete "
	"clock_settime clock_gettime clock_getres clock_nanosleep 265:statfs64 fstatfs64 "
	"remap_file_pages mbind get_mempolicy set_mempolicy mq_open mq_unlink mq_timedsend "
	"mq_timedreceive mq_notify mq_getsetattr kexec_load add_key request_key keyctl waitid "
	"ioprio_set ioprio_get inotify_init inotify_add_watch inotify_rm_watch migrate_pages "
	"openat mkdirat mknodat fchownat futimesat newfstatat unlinkat renameat linkat symlinkat "
	"readlinkat fchmodat faccessat pselect6 ppoll unshare set_robust_list get_robust_list "
	"splice sync_file_range tee vmsplice move_pages getcpu epoll_pwait utimes fallocate "
	"utimensat signalfd timerfd eventfd timerfd_create timerfd_settime timerfd_gettime "
	"signalfd4 eventfd2 inotify_init1 pipe2 dup3 epoll_create1 preadv pwritev "
	"rt_tgsigqueueinfo perf_event_open fanotify_init fanotify_mark prlimit64 "
	"name_to_handle_at open_by_handle_at clock_adjtime syncfs setns process_vm_readv "
	"process_vm_writev s390_runtime_instr kcmp finit_module sched_setattr sched_getattr "
	"renameat2 seccomp getrandom memfd_create bpf s390_pci_mmio_write s390_pci_mmio_read "
	"execveat userfaultfd membarrier recvmmsg sendmmsg socket socketpair bind connect listen "
	"accept4 getsockopt setsockopt getsockname getpeername sendto sendmsg recvfrom recvmsg "
	"shutdown mlock2 copy_file_range preadv2 pwritev2 s390_guarded_storage statx s390_sthyi "
	"kexec_file_load io_pgetevents rseq pkey_mprotect pkey_alloc pkey_free 392:semtimedop "
	"semget semctl shmget shmctl shmat shmdt msgget msgsnd msgrcv msgctl "
	"424:pidfd_send_signal io_uring_setup io_uring_enter io_uring_register open_tree "
	"move_mount fsopen fsconfig fsmount fspick pidfd_open clone3 close_range openat2 "
	"pidfd_getfd faccessat2 process_madvise epoll_pwait2 mount_setattr quotactl_fd "
	"landlock_create_ruleset landlock_add_rule landlock_restrict_self memfd_secret "
	"process_mrelease futex_waitv set_mempolicy_home_node cachestat fchmodat2 "
	"map_shadow_stack futex_wake futex_wait futex_requeue statmount listmount "
	"lsm_get_self_attr lsm_set_self_attr lsm_list_modules mseal setxattrat getxattrat "
	"listxattrat removexattrat open_tree_attr file_getattr file_setattr listns "
	"rseq_slice_yield fchroot";

const struct abi_numbers s390x_numbers = {
	.calls = s390x_calls,
	.errors = x86_64_errors,
	.signals = x86_64_signals,
	.mask_changes = x86_64_mask_changes,
	.fcntl_commands = x86_64_fcntl_commands,
	.seek_origins = x86_64_seek_origins,
	.advice = x86_64_advice,
	.resources = x86_64_resources,
	.clocks = x86_64_clocks,
	.futex_operations = x86_64_futex_operations,
	.prctl_options = x86_64_prctl_options,
	.open_flags = x86_64_open_flags,
	.at_flags = x86_64_at_flags,
	.protections = x86_64_protections,
	.map_flags = arm64_map_flags,
	.remap_flags = x86_64_remap_flags,
	.clone_flags = x86_64_clone_flags,
	.random_flags = x86_64_random_flags,
	.wait_flags = x86_64_wait_flags,
};

const char riscv64_calls[] =
	"0:io_setup io_destroy io_submit io_cancel io_getevents setxattr lsetxattr fsetxattr "
	"getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr removexattr lremovexattr "
	"fremovexattr getcwd lookup_dcookie eventfd2 epoll_create1 epoll_ctl epoll_pwait dup dup3"
	" fcntl inotify_init1 inotify_add_watch inotify_rm_watch ioctl ioprio_set ioprio_get "
	"flock mknodat mkdirat unlinkat symlinkat linkat 39:umount2 mount pivot_root nfsservctl "
	"statfs fstatfs truncate ftruncate fallocate faccessat chdir fchdir chroot fchmod "
	"fchmodat fchownat fchown openat close vhangup pipe2 quotactl getdents64 lseek read write"
	" readv writev pread64 pwrite64 preadv pwritev sendfile pselect6 ppoll signalfd4 vmsplice"
	" splice tee readlinkat newfstatat fstat sync fsync fdatasync sync_file_range "
	"timerfd_create timerfd_settime timerfd_gettime utimensat acct capget capset personality "
	"exit exit_group waitid set_tid_address unshare futex set_robust_list get_robust_list "
	"nanosleep getitimer setitimer kexec_load init_module delete_module timer_create "
	"timer_gettime timer_getoverrun timer_settime timer_delete clock_settime clock_gettime "
	"clock_getres clock_nanosleep syslog ptrace sched_setparam sched_setscheduler "
	"sched_getscheduler sched_getparam sched_setaffinity sched_getaffinity sched_yield "
	"sched_get_priority_max sched_get_priority_min sched_rr_get_interval restart_syscall kill"
	" tkill tgkill sigaltstack rt_sigsuspend rt_sigaction rt_sigprocmask rt_sigpending "
	"rt_sigtimedwait rt_sigqueueinfo rt_sigreturn setpriority getpriority reboot setregid "
	"setgid setreuid setuid setresuid getresuid setresgid getresgid setfsuid setfsgid times "
	"setpgid getpgid getsid setsid getgroups setgroups uname sethostname setdomainname "
	"getrlimit setrlimit getrusage umask prctl getcpu gettimeofday settimeofday adjtimex "
	"getpid getppid getuid geteuid getgid getegid gettid sysinfo mq_open mq_unlink "
	"mq_timedsend mq_timedreceive mq_notify mq_getsetattr msgget msgctl msgrcv msgsnd semget "
	"semctl semtimedop semop shmget shmctl shmat shmdt socket socketpair bind listen accept "
	"connect getsockname getpeername sendto recvfrom setsockopt getsockopt shutdown sendmsg "
	"recvmsg readahead brk munmap mremap add_key request_key keyctl clone execve mmap "
	"fadvise64 swapon swapoff mprotect msync mlock munlock mlockall munlockall mincore "
	"madvise remap_file_pages mbind get_mempolicy set_mempolicy migrate_pages move_pages "
	"rt_tgsigqueueinfo perf_event_open accept4 recvmmsg 258:riscv_hwprobe riscv_flush_icache "
	"wait4 prlimit64 fanotify_init fanotify_mark name_to_handle_at open_by_handle_at "
	"clock_adjtime syncfs setns sendmmsg process_vm_readv process_vm_writev kcmp finit_module"
	" sched_setattr sched_getattr renameat2 seccomp getrandom memfd_create bpf execveat "
	"userfaultfd membarrier mlock2 copy_file_range preadv2 pwritev2 pkey_mprotect pkey_alloc "
	"pkey_free statx io_pgetevents rseq kexec_file_load 424:pidfd_send_signal io_uring_setup "
	"io_uring_enter io_uring_register open_tree move_mount fsopen fsconfig fsmount fspick "
	"pidfd_open clone3 close_range openat2 pidfd_getfd faccessat2 process_madvise "
	"epoll_pwait2 mount_setattr quotactl_fd landlock_create_ruleset landlock_add_rule "
	"landlock_restrict_self memfd_secret process_mrelease futex_waitv set_mempolicy_home_node"
	" cachestat fchmodat2 map_shadow_stack futex_wake futex_wait futex_requeue statmount "
	"listmount lsm_get_self_attr lsm_set_self_attr lsm_list_modules mseal setxattrat "
	"getxattrat listxattrat removexattrat open_tree_attr file_getattr file_setattr listns "
	"rseq_slice_yield fchroot";

const struct abi_numbers riscv64_numbers = {
	.calls = riscv64_calls,
	.errors = x86_64_errors,
	.signals = x86_64_signals,
	.mask_changes = x86_64_mask_changes,
	.fcntl_commands = x86_64_fcntl_commands,
	.seek_origins = x86_64_seek_origins,
	.advice = x86_64_advice,
	.resources = x86_64_resources,
	.clocks = x86_64_clocks,
	.futex_operations = x86_64_futex_operations,
	.prctl_options = x86_64_prctl_options,
	.open_flags = x86_64_open_flags,
	.at_flags = x86_64_at_flags,
	.protections = x86_64_protections,
	.map_flags = arm64_map_flags,
	.remap_flags = x86_64_remap_flags,
	.clone_flags = x86_64_clone_flags,
	.random_flags = x86_64_random_flags,
	.wait_flags = x86_64_wait_flags,
};

const char sparc64_calls[] =
	"0:restart_syscall exit fork read write open close wait4 creat link unlink execv chdir "
	"chown mknod chmod lchown brk perfctr lseek getpid capget capset setuid getuid vmsplice "
	"ptrace alarm sigaltstack pause utime 33:access nice 36:sync kill stat sendfile lstat dup"
	" pipe times 45:umount2 setgid getgid signal geteuid getegid acct memory_ordering "
	"54:ioctl reboot 57:symlink readlink execve umask chroot fstat fstat64 getpagesize msync "
	"vfork pread64 pwrite64 71:mmap 73:munmap mprotect madvise vhangup 78:mincore getgroups "
	"setgroups getpgrp 83:setitimer 85:swapon getitimer 88:sethostname 90:dup2 92:fcntl "
	"select 95:fsync setpriority socket connect accept getpriority rt_sigreturn rt_sigaction "
	"rt_sigprocmask rt_sigpending rt_sigtimedwait rt_sigqueueinfo rt_sigsuspend setresuid "
	"getresuid setresgid getresgid 113:recvmsg sendmsg 116:gettimeofday getrusage getsockopt "
	"getcwd readv writev settimeofday fchown fchmod recvfrom setreuid setregid rename "
	"truncate ftruncate flock lstat64 sendto shutdown socketpair mkdir rmdir utimes stat64 "
	"sendfile64 getpeername futex gettid getrlimit setrlimit pivot_root prctl pciconfig_read "
	"pciconfig_write getsockname inotify_init inotify_add_watch poll getdents64 "
	"156:inotify_rm_watch statfs fstatfs umount sched_set_affinity sched_get_affinity "
	"getdomainname setdomainname utrap_install quotactl set_tid_address mount ustat setxattr "
	"lsetxattr fsetxattr getxattr lgetxattr getdents setsid fchdir fgetxattr listxattr "
	"llistxattr flistxattr removexattr lremovexattr sigpending query_module setpgid "
	"fremovexattr tkill exit_group uname init_module personality remap_file_pages "
	"epoll_create epoll_ctl epoll_wait ioprio_set getppid sigaction sgetmask ssetmask "
	"sigsuspend oldlstat uselib readdir readahead socketcall syslog lookup_dcookie fadvise64 "
	"fadvise64_64 tgkill waitpid swapoff sysinfo ipc sigreturn clone ioprio_get adjtimex "
	"sigprocmask create_module delete_module get_kernel_syms getpgid bdflush sysfs "
	"afs_syscall setfsuid setfsgid _newselect 232:splice stime statfs64 fstatfs64 _llseek "
	"mlock munlock mlockall munlockall sched_setparam sched_getparam sched_setscheduler "
	"sched_getscheduler sched_yield sched_get_priority_max sched_get_priority_min "
	"sched_rr_get_interval nanosleep mremap _sysctl getsid fdatasync nfsservctl "
	"sync_file_range clock_settime clock_gettime clock_getres clock_nanosleep "
	"sched_getaffinity sched_setaffinity timer_settime timer_gettime timer_getoverrun "
	"timer_delete timer_create vserver io_setup io_destroy io_submit io_cancel io_getevents "
	"mq_open mq_unlink mq_timedsend mq_timedreceive mq_notify mq_getsetattr waitid tee "
	"add_key request_key keyctl openat mkdirat mknodat fchownat futimesat fstatat64 unlinkat "
	"renameat linkat symlinkat readlinkat fchmodat faccessat pselect6 ppoll unshare "
	"set_robust_list get_robust_list migrate_pages mbind get_mempolicy set_mempolicy "
	"kexec_load move_pages getcpu epoll_pwait utimensat signalfd timerfd_create eventfd "
	"fallocate timerfd_settime timerfd_gettime signalfd4 eventfd2 epoll_create1 dup3 pipe2 "
	"inotify_init1 accept4 preadv pwritev rt_tgsigqueueinfo perf_event_open recvmmsg "
	"fanotify_init fanotify_mark prlimit64 name_to_handle_at open_by_handle_at clock_adjtime "
	"syncfs sendmmsg setns process_vm_readv process_vm_writev kern_features kcmp finit_module"
	" sched_setattr sched_getattr renameat2 seccomp getrandom memfd_create bpf execveat "
	"membarrier userfaultfd bind listen setsockopt mlock2 copy_file_range preadv2 pwritev2 "
	"statx io_pgetevents pkey_mprotect pkey_alloc pkey_free rseq 392:semtimedop semget semctl"
	" shmget shmctl shmat shmdt msgget msgsnd msgrcv msgctl 424:pidfd_send_signal "
	"io_uring_setup io_uring_enter io_uring_register open_tree move_mount fsopen fsconfig "
	"fsmount fspick pidfd_open clone3 close_range openat2 pidfd_getfd faccessat2 "
	"process_madvise epoll_pwait2 mount_setattr quotactl_fd landlock_create_ruleset "
	"landlock_add_rule landlock_restrict_self 448:process_mrelease futex_waitv "
	"set_mempolicy_home_node cachestat fchmodat2 map_shadow_stack futex_wake futex_wait "
	"futex_requeue statmount listmount lsm_get_self_attr lsm_set_self_attr lsm_list_modules "
	"mseal setxattrat getxattrat listxattrat removexattrat open_tree_attr file_getattr "
	"file_setattr listns rseq_slice_yield fchroot";

static const char sparc64_errors[] =
	"1:EPERM ENOENT ESRCH EINTR EIO ENXIO E2BIG ENOEXEC EBADF ECHILD EAGAIN ENOMEM EACCES "
	"EFAULT ENOTBLK EBUSY EEXIST EXDEV ENODEV ENOTDIR EISDIR EINVAL ENFILE EMFILE ENOTTY "
	"ETXTBSY EFBIG ENOSPC ESPIPE EROFS EMLINK EPIPE EDOM ERANGE 36:EINPROGRESS EALREADY "
	"ENOTSOCK EDESTADDRREQ EMSGSIZE EPROTOTYPE ENOPROTOOPT EPROTONOSUPPORT ESOCKTNOSUPPORT "
	"EOPNOTSUPP EPFNOSUPPORT EAFNOSUPPORT EADDRINUSE EADDRNOTAVAIL ENETDOWN ENETUNREACH "
	"ENETRESET ECONNABORTED ECONNRESET ENOBUFS EISCONN ENOTCONN ESHUTDOWN ETOOMANYREFS "
	"ETIMEDOUT ECONNREFUSED ELOOP ENAMETOOLONG EHOSTDOWN EHOSTUNREACH ENOTEMPTY EPROCLIM "
	"EUSERS EDQUOT ESTALE EREMOTE ENOSTR ETIME ENOSR ENOMSG EBADMSG EIDRM EDEADLK ENOLCK "
	"ENONET ERREMOTE ENOLINK EADV ESRMNT ECOMM EPROTO EMULTIHOP EDOTDOT EREMCHG ENOSYS "
	"ESTRPIPE EOVERFLOW EBADFD ECHRNG EL2NSYNC EL3HLT EL3RST ELNRNG EUNATCH ENOCSI EL2HLT "
	"EBADE EBADR EXFULL ENOANO EBADRQC EBADSLT 109:EBFONT ELIBEXEC ENODATA ELIBBAD ENOPKG "
	"ELIBACC ENOTUNIQ ERESTART EUCLEAN ENOTNAM ENAVAIL EISNAM EREMOTEIO EILSEQ ELIBMAX "
	"ELIBSCN ENOMEDIUM EMEDIUMTYPE ECANCELED ENOKEY EKEYEXPIRED EKEYREVOKED EKEYREJECTED "
	"EOWNERDEAD ENOTRECOVERABLE ERFKILL EHWPOISON EFTYPE";

static const char sparc64_signals[] =
	"1:HUP INT QUIT ILL TRAP ABRT EMT FPE KILL BUS SEGV SYS PIPE ALRM TERM URG STOP TSTP CONT"
	" CHLD TTIN TTOU IO XCPU XFSZ VTALRM PROF WINCH PWR USR1 USR2";

static const char sparc64_mask_changes[] =
	"1:BLOCK UNBLOCK 4:SETMASK";

static const char sparc64_fcntl_commands[] =
	"0:DUPFD GETFD SETFD GETFL SETFL GETOWN SETOWN GETLK SETLK SETLKW SETSIG GETSIG "
	"15:SETOWN_EX GETOWN_EX GETOWNER_UIDS 36:OFD_GETLK OFD_SETLK OFD_SETLKW 1024:SETLEASE "
	"GETLEASE NOTIFY DUPFD_QUERY 1030:DUPFD_CLOEXEC SETPIPE_SZ GETPIPE_SZ ADD_SEALS GET_SEALS"
	" GET_RW_HINT SET_RW_HINT GET_FILE_RW_HINT SET_FILE_RW_HINT GETDELEG SETDELEG";

static const char sparc64_resources[] =
	"0:CPU FSIZE DATA STACK CORE RSS NOFILE NPROC MEMLOCK AS LOCKS SIGPENDING MSGQUEUE NICE "
	"RTPRIO RTTIME";

static const char sparc64_open_flags[] =
	"0x802000:SYNC 0x2010000:TMPFILE 0x8:APPEND 0x200:CREAT 0x400:TRUNC 0x800:EXCL "
	"0x2000:DSYNC 0x4000:NONBLOCK 0x8000:NOCTTY 0x10000:DIRECTORY 0x20000:NOFOLLOW "
	"0x40000:LARGEFILE 0x100000:DIRECT 0x200000:NOATIME 0x400000:CLOEXEC 0x1000000:PATH "
	"0x4000000:EMPTYPATH";

static const char sparc64_map_flags[] =
	"0x3:SHARED_VALIDATE 0x1:SHARED 0x2:PRIVATE 0x8:DROPPABLE 0x10:FIXED 0x20:ANONYMOUS "
	"0x40:NORESERVE 0x80:INHERIT 0x100:LOCKED 0x200:GROWSDOWN 0x800:DENYWRITE "
	"0x1000:EXECUTABLE 0x8000:POPULATE 0x10000:NONBLOCK 0x20000:STACK 0x40000:HUGETLB "
	"0x80000:SYNC 0x100000:FIXED_NOREPLACE";

const struct abi_numbers sparc64_numbers = {
	.calls = sparc64_calls,
	.errors = sparc64_errors,
	.signals = sparc64_signals,
	.mask_changes = sparc64_mask_changes,
	.fcntl_commands = sparc64_fcntl_commands,
	.seek_origins = x86_64_seek_origins,
	.advice = x86_64_advice,
	.resources = sparc64_resources,
	.clocks = x86_64_clocks,
	.futex_operations = x86_64_futex_operations,
	.prctl_options = x86_64_prctl_options,
	.open_flags = sparc64_open_flags,
	.at_flags = x86_64_at_flags,
	.protections = x86_64_protections,
	.map_flags = sparc64_map_flags,
	.remap_flags = x86_64_remap_flags,
	.clone_flags = x86_64_clone_flags,
	.random_flags = x86_64_random_flags,
	.wait_flags = x86_64_wait_flags,
};

const char sparc_calls[] =
	"0:restart_syscall exit fork read write open close wait4 creat link unlink execv chdir "
	"chown mknod chmod lchown brk perfctr lseek getpid capget capset setuid getuid vmsplice "
	"ptrace alarm sigaltstack pause utime lchown32 fchown32 access nice chown32 sync kill "
	"stat sendfile lstat dup pipe times getuid32 umount2 setgid getgid signal geteuid getegid"
	" acct 53:getgid32 ioctl reboot mmap2 symlink readlink execve umask chroot fstat fstat64 "
	"getpagesize msync vfork pread64 pwrite64 geteuid32 getegid32 mmap setreuid32 munmap "
	"mprotect madvise vhangup truncate64 mincore getgroups setgroups getpgrp setgroups32 "
	"setitimer ftruncate64 swapon getitimer setuid32 sethostname setgid32 dup2 setfsuid32 "
	"fcntl select setfsgid32 fsync setpriority socket connect accept getpriority rt_sigreturn"
	" rt_sigaction rt_sigprocmask rt_sigpending rt_sigtimedwait rt_sigqueueinfo rt_sigsuspend"
	" setresuid32 getresuid32 setresgid32 getresgid32 setregid32 recvmsg sendmsg getgroups32 "
	"gettimeofday getrusage getsockopt getcwd readv writev settimeofday fchown fchmod "
	"recvfrom setreuid setregid rename truncate ftruncate flock lstat64 sendto shutdown "
	"socketpair mkdir rmdir utimes stat64 sendfile64 getpeername futex gettid getrlimit "
	"setrlimit pivot_root prctl pciconfig_read pciconfig_write getsockname inotify_init "
	"inotify_add_watch poll getdents64 fcntl64 inotify_rm_watch statfs fstatfs umount "
	"sched_set_affinity sched_get_affinity getdomainname setdomainname 165:quotactl "
	"set_tid_address mount ustat setxattr lsetxattr fsetxattr getxattr lgetxattr getdents "
	"setsid fchdir fgetxattr listxattr llistxattr flistxattr removexattr lremovexattr "
	"sigpending query_module setpgid fremovexattr tkill exit_group uname init_module "
	"personality remap_file_pages epoll_create epoll_ctl epoll_wait ioprio_set getppid "
	"sigaction sgetmask ssetmask sigsuspend oldlstat uselib readdir readahead socketcall "
	"syslog lookup_dcookie fadvise64 fadvise64_64 tgkill waitpid swapoff sysinfo ipc "
	"sigreturn clone ioprio_get adjtimex sigprocmask create_module delete_module "
	"get_kernel_syms getpgid bdflush sysfs afs_syscall setfsuid setfsgid _newselect time "
	"splice stime statfs64 fstatfs64 _llseek mlock munlock mlockall munlockall sched_setparam"
	" sched_getparam sched_setscheduler sched_getscheduler sched_yield sched_get_priority_max"
	" sched_get_priority_min sched_rr_get_interval nanosleep mremap _sysctl getsid fdatasync "
	"nfsservctl sync_file_range clock_settime clock_gettime clock_getres clock_nanosleep "
	"sched_getaffinity sched_setaffinity timer_settime timer_gettime timer_getoverrun "
	"timer_delete timer_create vserver io_setup io_destroy io_submit io_cancel io_getevents "
	"mq_open mq_unlink mq_timedsend mq_timedreceive mq_notify mq_getsetattr waitid tee "
	"add_key request_key keyctl openat mkdirat mknodat fchownat futimesat fstatat64 unlinkat "
	"renameat linkat symlinkat readlinkat fchmodat faccessat pselect6 ppoll unshare "
	"set_robust_list get_robust_list migrate_pages mbind get_mempolicy set_mempolicy "
	"kexec_load move_pages getcpu epoll_pwait utimensat signalfd timerfd_create eventfd "
	"fallocate timerfd_settime timerfd_gettime signalfd4 eventfd2 epoll_create1 dup3 pipe2 "
	"inotify_init1 accept4 preadv pwritev rt_tgsigqueueinfo perf_event_open recvmmsg "
	"fanotify_init fanotify_mark prlimit64 name_to_handle_at open_by_handle_at clock_adjtime "
	"syncfs sendmmsg setns process_vm_readv process_vm_writev kern_features kcmp finit_module"
	" sched_setattr sched_getattr renameat2 seccomp getrandom memfd_create bpf execveat "
	"membarrier userfaultfd bind listen setsockopt mlock2 copy_file_range preadv2 pwritev2 "
	"statx io_pgetevents pkey_mprotect pkey_alloc pkey_free rseq 393:semget semctl shmget "
	"shmctl shmat shmdt msgget msgsnd msgrcv msgctl clock_gettime64 clock_settime64 "
	"clock_adjtime64 clock_getres_time64 clock_nanosleep_time64 timer_gettime64 "
	"timer_settime64 timerfd_gettime64 timerfd_settime64 utimensat_time64 pselect6_time64 "
	"ppoll_time64 416:io_pgetevents_time64 recvmmsg_time64 mq_timedsend_time64 "
	"mq_timedreceive_time64 semtimedop_time64 rt_sigtimedwait_time64 futex_time64 "
	"sched_rr_get_interval_time64 pidfd_send_signal io_uring_setup io_uring_enter "
	"io_uring_register open_tree move_mount fsopen fsconfig fsmount fspick pidfd_open clone3 "
	"close_range openat2 pidfd_getfd faccessat2 process_madvise epoll_pwait2 mount_setattr "
	"quotactl_fd landlock_create_ruleset landlock_add_rule landlock_restrict_self "
	"448:process_mrelease futex_waitv set_mempolicy_home_node cachestat fchmodat2 "
	"map_shadow_stack futex_wake futex_wait futex_requeue statmount listmount "
	"lsm_get_self_attr lsm_set_self_attr lsm_list_modules mseal setxattrat getxattrat "
	"listxattrat removexattrat open_tree_attr file_getattr file_setattr listns "
	"rseq_slice_yield fchroot";

static const char sparc_fcntl_commands[] =
	"0:DUPFD GETFD SETFD GETFL SETFL GETOWN SETOWN GETLK SETLK SETLKW SETSIG GETSIG GETLK64 "
	"SETLK64 SETLKW64 SETOWN_EX GETOWN_EX GETOWNER_UIDS 36:OFD_GETLK OFD_SETLK OFD_SETLKW "
	"1024:SETLEASE GETLEASE NOTIFY DUPFD_QUERY 1030:DUPFD_CLOEXEC SETPIPE_SZ GETPIPE_SZ "
	"ADD_SEALS GET_SEALS GET_RW_HINT SET_RW_HINT GET_FILE_RW_HINT SET_FILE_RW_HINT GETDELEG "
	"SETDELEG";

const struct abi_numbers sparc_numbers = {
	.calls = sparc_calls,
	.errors = sparc64_errors,
	.signals = sparc64_signals,
	.mask_changes = sparc64_mask_changes,
	.fcntl_commands = sparc_fcntl_commands,
	.seek_origins = x86_64_seek_origins,
	.advice = x86_64_advice,
	.resources = sparc64_resources,
	.clocks = x86_64_clocks,
	.futex_operations = x86_64_futex_operations,
	.prctl_options = x86_64_prctl_options,
	.open_flags = sparc64_open_flags,
	.at_flags = x86_64_at_flags,
	.protections = x86_64_protections,
	.map_flags = sparc64_map_flags,
	.remap_flags = x86_64_remap_flags,
	.clone_flags = x86_64_clone_flags,
	.random_flags = x86_64_random_flags,
	.wait_flags = x86_64_wait_flags,
};

const char mips_o32_calls[] =
	"4000:syscall exit fork read write open close waitpid creat link unlink execve chdir time"
	" mknod chmod lchown break unused18 lseek getpid mount umount setuid getuid stime ptrace "
	"alarm unused28 pause utime stty gtty access nice ftime sync kill rename mkdir rmdir dup "
	"pipe times prof brk setgid getgid signal geteuid getegid acct umount2 lock ioctl fcntl "
	"mpx setpgid ulimit unused59 umask chroot ustat dup2 getppid getpgrp setsid sigaction "
	"sgetmask ssetmask setreuid setregid sigsuspend sigpending sethostname setrlimit "
	"getrlimit getrusage gettimeofday settimeofday getgroups setgroups reserved82 symlink "
	"unused84 readlink uselib swapon reboot readdir mmap munmap truncate ftruncate fchmod "
	"fchown getpriority setpriority profil statfs fstatfs ioperm socketcall syslog setitimer "
	"getitimer stat lstat fstat unused109 iopl vhangup idle vm86 wait4 swapoff sysinfo ipc "
	"fsync sigreturn clone setdomainname uname modify_ldt adjtimex mprotect sigprocmask "
	"create_module init_module delete_module get_kernel_syms quotactl getpgid fchdir bdflush "
	"sysfs personality afs_syscall setfsuid setfsgid _llseek getdents _newselect flock msync "
	"readv writev cacheflush cachectl sysmips unused150 getsid fdatasync _sysctl mlock "
	"munlock mlockall munlockall sched_setparam sched_getparam sched_setscheduler "
	"sched_getscheduler sched_yield sched_get_priority_max sched_get_priority_min "
	"sched_rr_get_interval nanosleep mremap accept bind connect getpeername getsockname "
	"getsockopt listen recv recvfrom recvmsg send sendmsg sendto setsockopt shutdown socket "
	"socketpair setresuid getresuid query_module poll nfsservctl setresgid getresgid prctl "
	"rt_sigreturn rt_sigaction rt_sigprocmask rt_sigpending rt_sigtimedwait rt_sigqueueinfo "
	"rt_sigsuspend pread64 pwrite64 chown getcwd capget capset sigaltstack sendfile getpmsg "
	"putpmsg mmap2 truncate64 ftruncate64 stat64 lstat64 fstat64 pivot_root mincore madvise "
	"getdents64 fcntl64 reserved221 gettid readahead setxattr lsetxattr fsetxattr getxattr "
	"lgetxattr fgetxattr listxattr llistxattr flistxattr removexattr lremovexattr "
	"fremovexattr tkill sendfile64 futex sched_setaffinity sched_getaffinity io_setup "
	"io_destroy io_getevents io_submit io_cancel exit_group lookup_dcookie epoll_create "
	"epoll_ctl epoll_wait remap_file_pages set_tid_address restart_syscall fadvise64 statfs64"
	" fstatfs64 timer_create timer_settime timer_gettime timer_getoverrun timer_delete "
	"clock_settime clock_gettime clock_getres clock_nanosleep tgkill utimes mbind "
	"get_mempolicy set_mempolicy mq_open mq_unlink mq_timedsend mq_timedreceive mq_notify "
	"mq_getsetattr vserver waitid 4280:add_key request_key keyctl set_thread_area "
	"inotify_init inotify_add_watch inotify_rm_watch migrate_pages openat mkdirat mknodat "
	"fchownat futimesat fstatat64 unlinkat renameat linkat symlinkat readlinkat fchmodat "
	"faccessat pselect6 ppoll unshare splice sync_file_range tee vmsplice move_pages "
	"set_robust_list get_robust_list kexec_load getcpu epoll_pwait ioprio_set ioprio_get "
	"utimensat signalfd timerfd eventfd fallocate timerfd_create timerfd_gettime "
	"timerfd_settime signalfd4 eventfd2 epoll_create1 dup3 pipe2 inotify_init1 preadv pwritev"
	" rt_tgsigqueueinfo perf_event_open accept4 recvmmsg fanotify_init fanotify_mark "
	"prlimit64 name_to_handle_at open_by_handle_at clock_adjtime syncfs sendmmsg setns "
	"process_vm_readv process_vm_writev kcmp finit_module sched_setattr sched_getattr "
	"renameat2 seccomp getrandom memfd_create bpf execveat userfaultfd membarrier mlock2 "
	"copy_file_range preadv2 pwritev2 pkey_mprotect pkey_alloc pkey_free statx rseq "
	"io_pgetevents 4393:semget semctl shmget shmctl shmat shmdt msgget msgsnd msgrcv msgctl "
	"clock_gettime64 clock_settime64 clock_adjtime64 clock_getres_time64 "
	"clock_nanosleep_time64 timer_gettime64 timer_settime64 timerfd_gettime64 "
	"timerfd_settime64 utimensat_time64 pselect6_time64 ppoll_time64 "
	"4416:io_pgetevents_time64 recvmmsg_time64 mq_timedsend_time64 mq_timedreceive_time64 "
	"semtimedop_time64 rt_sigtimedwait_time64 futex_time64 sched_rr_get_interval_time64 "
	"pidfd_send_signal io_uring_setup io_uring_enter io_uring_register open_tree move_mount "
	"fsopen fsconfig fsmount fspick pidfd_open clone3 close_range openat2 pidfd_getfd "
	"faccessat2 process_madvise epoll_pwait2 mount_setattr quotactl_fd "
	"landlock_create_ruleset landlock_add_rule landlock_restrict_self 4448:process_mrelease "
	"futex_waitv set_mempolicy_home_node cachestat fchmodat2 map_shadow_stack futex_wake "
	"futex_wait futex_requeue statmount listmount lsm_get_self_attr lsm_set_self_attr "
	"lsm_list_modules mseal setxattrat getxattrat listxattrat removexattrat open_tree_attr "
	"file_getattr file_setattr listns rseq_slice_yield fchroot";

static const char mips_o32_errors[] =
	"1:EPERM ENOENT ESRCH EINTR EIO ENXIO E2BIG ENOEXEC EBADF ECHILD EAGAIN ENOMEM EACCES "
	"EFAULT ENOTBLK EBUSY EEXIST EXDEV ENODEV ENOTDIR EISDIR EINVAL ENFILE EMFILE ENOTTY "
	"ETXTBSY EFBIG ENOSPC ESPIPE EROFS EMLINK EPIPE EDOM ERANGE ENOMSG EIDRM ECHRNG EL2NSYNC "
	"EL3HLT EL3RST ELNRNG EUNATCH ENOCSI EL2HLT EDEADLK ENOLCK 50:EBADE EBADR EXFULL ENOANO "
	"EBADRQC EBADSLT 59:EBFONT ENOSTR ENODATA ETIME ENOSR ENONET ENOPKG EREMOTE ENOLINK EADV "
	"ESRMNT ECOMM EPROTO 73:EDOTDOT EMULTIHOP 77:EBADMSG ENAMETOOLONG EOVERFLOW ENOTUNIQ "
	"EBADFD EREMCHG ELIBACC ELIBBAD ELIBSCN ELIBMAX ELIBEXEC EILSEQ ENOSYS ELOOP ERESTART "
	"ESTRPIPE ENOTEMPTY EUSERS ENOTSOCK EDESTADDRREQ EMSGSIZE EPROTOTYPE ENOPROTOOPT "
	"120:EPROTONOSUPPORT ESOCKTNOSUPPORT EOPNOTSUPP EPFNOSUPPORT EAFNOSUPPORT EADDRINUSE "
	"EADDRNOTAVAIL ENETDOWN ENETUNREACH ENETRESET ECONNABORTED ECONNRESET ENOBUFS EISCONN "
	"ENOTCONN EUCLEAN 137:ENOTNAM ENAVAIL EISNAM EREMOTEIO EINIT EREMDEV ESHUTDOWN "
	"ETOOMANYREFS ETIMEDOUT ECONNREFUSED EHOSTDOWN EHOSTUNREACH EALREADY EINPROGRESS ESTALE "
	"158:ECANCELED ENOMEDIUM EMEDIUMTYPE ENOKEY EKEYEXPIRED EKEYREVOKED EKEYREJECTED "
	"EOWNERDEAD ENOTRECOVERABLE ERFKILL EHWPOISON EFTYPE 1133:EDQUOT";

static const char mips_o32_signals[] =
	"1:HUP INT QUIT ILL TRAP ABRT EMT FPE KILL BUS SEGV SYS PIPE ALRM TERM USR1 USR2 CHLD PWR"
	" WINCH URG IO STOP TSTP CONT TTIN TTOU VTALRM PROF XCPU XFSZ";

static const char mips_o32_mask_changes[] =
	"1:BLOCK UNBLOCK SETMASK";

static const char mips_o32_fcntl_commands[] =
	"0:DUPFD GETFD SETFD GETFL SETFL 6:SETLK SETLKW 10:SETSIG GETSIG 14:GETLK SETOWN_EX "
	"GETOWN_EX GETOWNER_UIDS 23:GETOWN SETOWN 33:GETLK64 SETLK64 SETLKW64 OFD_GETLK OFD_SETLK"
	" OFD_SETLKW 1024:SETLEASE GETLEASE NOTIFY DUPFD_QUERY 1030:DUPFD_CLOEXEC SETPIPE_SZ "
	"GETPIPE_SZ ADD_SEALS GET_SEALS GET_RW_HINT SET_RW_HINT GET_FILE_RW_HINT SET_FILE_RW_HINT"
	" GETDELEG SETDELEG";

static const char mips_o32_advice[] =
	"0:NORMAL RANDOM SEQUENTIAL WILLNEED DONTNEED 8:FREE REMOVE DONTFORK DOFORK MERGEABLE "
	"UNMERGEABLE HUGEPAGE NOHUGEPAGE DONTDUMP DODUMP WIPEONFORK KEEPONFORK COLD PAGEOUT "
	"POPULATE_READ POPULATE_WRITE DONTNEED_LOCKED COLLAPSE 100:HWPOISON 102:GUARD_INSTALL "
	"GUARD_REMOVE";

static const char mips_o32_resources[] =
	"0:CPU FSIZE DATA STACK CORE NOFILE AS RSS NPROC MEMLOCK LOCKS SIGPENDING MSGQUEUE NICE "
	"RTPRIO RTTIME";

static const char mips_o32_open_flags[] =
	"0x4010:SYNC 0x410000:TMPFILE 0x8:APPEND 0x10:DSYNC 0x80:NONBLOCK 0x100:CREAT 0x200:TRUNC"
	" 0x400:EXCL 0x800:NOCTTY 0x2000:LARGEFILE 0x8000:DIRECT 0x10000:DIRECTORY "
	"0x20000:NOFOLLOW 0x40000:NOATIME 0x80000:CLOEXEC 0x200000:PATH 0x4000000:EMPTYPATH";

static const char mips_o32_protections[] =
	"0x1:READ 0x2:WRITE 0x4:EXEC 0x10:SEM 0x1000000:GROWSDOWN 0x2000000:GROWSUP";

static const char mips_o32_map_flags[] =
	"0x3:SHARED_VALIDATE 0x1:SHARED 0x2:PRIVATE 0x8:DROPPABLE 0x10:FIXED 0x400:NORESERVE "
	"0x800:ANONYMOUS 0x1000:GROWSDOWN 0x2000:DENYWRITE 0x4000:EXECUTABLE 0x8000:LOCKED "
	"0x10000:POPULATE 0x20000:NONBLOCK 0x40000:STACK 0x80000:HUGETLB 0x100000:FIXED_NOREPLACE";

const struct abi_numbers mips_o32_numbers = {
	.calls = mips_o32_calls,
	.errors = mips_o32_errors,
	.signals = mips_o32_signals,
	.mask_changes = mips_o32_mask_changes,
	.fcntl_commands = mips_o32_fcntl_commands,
	.seek_origins = x86_64_seek_origins,
	.advice = mips_o32_advice,
	.resources = mips_o32_resources,
	.clocks = x86_64_clocks,
	.futex_operations = x86_64_futex_operations,
	.prctl_options = x86_64_prctl_options,
	.open_flags = mips_o32_open_flags,
	.at_flags = x86_64_at_flags,
	.protections = mips_o32_protections,
	.map_flags = mips_o32_map_flags,
	.remap_flags = x86_64_remap_flags,
	.clone_flags = x86_64_clone_flags,
	.random_flags = x86_64_random_flags,
	.wait_flags = x86_64_wait_flags,
};

const char mips_n32_calls[] =
	"6000:read write open close stat fstat lstat poll lseek mmap mprotect munmap brk "
	"rt_sigaction rt_sigprocmask ioctl pread64 pwrite64 readv writev access pipe _newselect "
	"sched_yield mremap msync mincore madvise shmget shmat shmctl dup dup2 pause nanosleep "
	"getitimer setitimer alarm getpid sendfile socket connect accept sendto recvfrom sendmsg "
	"recvmsg shutdown bind listen getsockname getpeername socketpair setsockopt getsockopt "
	"clone fork execve exit wait4 kill uname semget semop semctl shmdt msgget msgsnd msgrcv "
	"msgctl fcntl flock fsync fdatasync truncate ftruncate getdents getcwd chdir fchdir "
	"rename mkdir rmdir creat link unlink symlink readlink chmod fchmod chown fchown lchown "
	"umask gettimeofday getrlimit getrusage sysinfo times ptrace getuid syslog getgid setuid "
	"setgid geteuid getegid setpgid getppid getpgrp setsid setreuid setregid getgroups "
	"setgroups setresuid getresuid setresgid getresgid getpgid setfsuid setfsgid getsid "
	"capget capset rt_sigpending rt_sigtimedwait rt_sigqueueinfo rt_sigsuspend sigaltstack "
	"utime mknod personality ustat statfs fstatfs sysfs getpriority setpriority "
	"sched_setparam sched_getparam sched_setscheduler sched_getscheduler "
	"sched_get_priority_max sched_get_priority_min sched_rr_get_interval mlock munlock "
	"mlockall munlockall vhangup pivot_root _sysctl prctl adjtimex setrlimit chroot sync acct"
	" settimeofday mount umount2 swapon swapoff reboot sethostname setdomainname "
	"create_module init_module delete_module get_kernel_syms query_module quotactl nfsservctl"
	" getpmsg putpmsg afs_syscall reserved177 gettid readahead setxattr lsetxattr fsetxattr "
	"getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr removexattr lremovexattr "
	"fremovexattr tkill reserved193 futex sched_setaffinity sched_getaffinity cacheflush "
	"cachectl sysmips io_setup io_destroy io_getevents io_submit io_cancel exit_group "
	"lookup_dcookie epoll_create epoll_ctl epoll_wait remap_file_pages rt_sigreturn fcntl64 "
	"set_tid_address restart_syscall semtimedop fadvise64 statfs64 fstatfs64 sendfile64 "
	"timer_create timer_settime timer_gettime timer_getoverrun timer_delete clock_settime "
	"clock_gettime clock_getres clock_nanosleep tgkill utimes mbind get_mempolicy "
	"set_mempolicy mq_open mq_unlink mq_timedsend mq_timedreceive mq_notify mq_getsetattr "
	"vserver waitid 6243:add_key request_key keyctl set_thread_area inotify_init "
	"inotify_add_watch inotify_rm_watch migrate_pages openat mkdirat mknodat fchownat "
	"futimesat newfstatat unlinkat renameat linkat symlinkat readlinkat fchmodat faccessat "
	"pselect6 ppoll unshare splice sync_file_range tee vmsplice move_pages set_robust_list "
	"get_robust_list kexec_load getcpu epoll_pwait ioprio_set ioprio_get utimensat signalfd "
	"timerfd eventfd fallocate timerfd_create timerfd_gettime timerfd_settime signalfd4 "
	"eventfd2 epoll_create1 dup3 pipe2 inotify_init1 preadv pwritev rt_tgsigqueueinfo "
	"perf_event_open accept4 recvmmsg getdents64 fanotify_init fanotify_mark prlimit64 "
	"name_to_handle_at open_by_handle_at clock_adjtime syncfs sendmmsg setns process_vm_readv"
	" process_vm_writev kcmp finit_module sched_setattr sched_getattr renameat2 seccomp "
	"getrandom memfd_create bpf execveat userfaultfd membarrier mlock2 copy_file_range "
	"preadv2 pwritev2 pkey_mprotect pkey_alloc pkey_free statx rseq io_pgetevents "
	"6403:clock_gettime64 clock_settime64 clock_adjtime64 clock_getres_time64 "
	"clock_nanosleep_time64 timer_gettime64 timer_settime64 timerfd_gettime64 "
	"timerfd_settime64 utimensat_time64 pselect6_time64 ppoll_time64 "
	"6416:io_pgetevents_time64 recvmmsg_time64 mq_timedsend_time64 mq_timedreceive_time64 "
	"semtimedop_time64 rt_sigtimedwait_time64 futex_time64 sched_rr_get_interval_time64 "
	"pidfd_send_signal io_uring_setup io_uring_enter io_uring_register open_tree move_mount "
	"fsopen fsconfig fsmount fspick pidfd_open clone3 close_range openat2 pidfd_getfd "
	"faccessat2 process_madvise epoll_pwait2 mount_setattr quotactl_fd "
	"landlock_create_ruleset landlock_add_rule landlock_restrict_self 6448:process_mrelease "
	"futex_waitv set_mempolicy_home_node cachestat fchmodat2 map_shadow_stack futex_wake "
	"futex_wait futex_requeue statmount listmount lsm_get_self_attr lsm_set_self_attr "
	"lsm_list_modules mseal setxattrat getxattrat listxattrat removexattrat open_tree_attr "
	"file_getattr file_setattr listns rseq_slice_yield fchroot";

const struct abi_numbers mips_n32_numbers = {
	.calls = mips_n32_calls,
	.errors = mips_o32_errors,
	.signals = mips_o32_signals,
	.mask_changes = mips_o32_mask_changes,
	.fcntl_commands = mips_o32_fcntl_commands,
	.seek_origins = x86_64_seek_origins,
	.advice = mips_o32_advice,
	.resources = mips_o32_resources,
	.clocks = x86_64_clocks,
	.futex_operations = x86_64_futex_operations,
	.prctl_options = x86_64_prctl_options,
	.open_flags = mips_o32_open_flags,
	.at_flags = x86_64_at_flags,
	.protections = mips_o32_protections,
	.map_flags = mips_o32_map_flags,
	.remap_flags = x86_64_remap_flags,
	.clone_flags = x86_64_clone_flags,
	.random_flags = x86_64_random_flags,
	.wait_flags = x86_64_wait_flags,
};

const char mips_n64_calls[] =
	"5000:read write open close stat fstat lstat poll lseek mmap mprotect munmap brk "
	"rt_sigaction rt_sigprocmask ioctl pread64 pwrite64 readv writev access pipe _newselect "
	"sched_yield mremap msync mincore madvise shmget shmat shmctl dup dup2 pause nanosleep "
	"getitimer setitimer alarm getpid sendfile socket connect accept sendto recvfrom sendmsg "
	"recvmsg shutdown bind listen getsockname getpeername socketpair setsockopt getsockopt "
	"clone fork execve exit wait4 kill uname semget semop semctl shmdt msgget msgsnd msgrcv "
	"msgctl fcntl flock fsync fdatasync truncate ftruncate getdents getcwd chdir fchdir "
	"rename mkdir rmdir creat link unlink symlink readlink chmod fchmod chown fchown lchown "
	"umask gettimeofday getrlimit getrusage sysinfo times ptrace getuid syslog getgid setuid "
	"setgid geteuid getegid setpgid getppid getpgrp setsid setreuid setregid getgroups "
	"setgroups setresuid getresuid setresgid getresgid getpgid setfsuid setfsgid getsid "
	"capget capset rt_sigpending rt_sigtimedwait rt_sigqueueinfo rt_sigsuspend sigaltstack "
	"utime mknod personality ustat statfs fstatfs sysfs getpriority setpriority "
	"sched_setparam sched_getparam sched_setscheduler sched_getscheduler "
	"sched_get_priority_max sched_get_priority_min sched_rr_get_interval mlock munlock "
	"mlockall munlockall vhangup pivot_root _sysctl prctl adjtimex setrlimit chroot sync acct"
	" settimeofday mount umount2 swapon swapoff reboot sethostname setdomainname "
	"create_module init_module delete_module get_kernel_syms query_module quotactl nfsservctl"
	" getpmsg putpmsg afs_syscall reserved177 gettid readahead setxattr lsetxattr fsetxattr "
	"getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr removexattr lremovexattr "
	"fremovexattr tkill reserved193 futex sched_setaffinity sched_getaffinity cacheflush "
	"cachectl sysmips io_setup io_destroy io_getevents io_submit io_cancel exit_group "
	"lookup_dcookie epoll_create epoll_ctl epoll_wait remap_file_pages rt_sigreturn "
	"set_tid_address restart_syscall semtimedop fadvise64 timer_create timer_settime "
	"timer_gettime timer_getoverrun timer_delete clock_settime clock_gettime clock_getres "
	"clock_nanosleep tgkill utimes mbind get_mempolicy set_mempolicy mq_open mq_unlink "
	"mq_timedsend mq_timedreceive mq_notify mq_getsetattr vserver waitid 5239:add_key "
	"request_key keyctl set_thread_area inotify_init inotify_add_watch inotify_rm_watch "
	"migrate_pages openat mkdirat mknodat fchownat futimesat newfstatat unlinkat renameat "
	"linkat symlinkat readlinkat fchmodat faccessat pselect6 ppoll unshare splice "
	"sync_file_range tee vmsplice move_pages set_robust_list get_robust_list kexec_load "
	"getcpu epoll_pwait ioprio_set ioprio_get utimensat signalfd timerfd eventfd fallocate "
	"timerfd_create timerfd_gettime timerfd_settime signalfd4 eventfd2 epoll_create1 dup3 "
	"pipe2 inotify_init1 preadv pwritev rt_tgsigqueueinfo perf_event_open accept4 recvmmsg "
	"fanotify_init fanotify_mark prlimit64 name_to_handle_at open_by_handle_at clock_adjtime "
	"syncfs sendmmsg setns process_vm_readv process_vm_writev kcmp finit_module getdents64 "
	"sched_setattr sched_getattr renameat2 seccomp getrandom memfd_create bpf execveat "
	"userfaultfd membarrier mlock2 copy_file_range preadv2 pwritev2 pkey_mprotect pkey_alloc "
	"pkey_free statx rseq io_pgetevents 5424:pidfd_send_signal io_uring_setup io_uring_enter "
	"io_uring_register open_tree move_mount fsopen fsconfig fsmount fspick pidfd_open clone3 "
	"close_range openat2 pidfd_getfd faccessat2 process_madvise epoll_pwait2 mount_setattr "
	"quotactl_fd landlock_create_ruleset landlock_add_rule landlock_restrict_self "
	"5448:process_mrelease futex_waitv set_mempolicy_home_node cachestat fchmodat2 "
	"map_shadow_stack futex_wake futex_wait futex_requeue statmount listmount "
	"lsm_get_self_attr lsm_set_self_attr lsm_list_modules mseal setxattrat getxattrat "
	"listxattrat removexattrat open_tree_attr file_getattr file_setattr listns "
	"rseq_slice_yield fchroot";

static const char mips_n64_fcntl_commands[] =
	"0:DUPFD GETFD SETFD GETFL SETFL 6:SETLK SETLKW 10:SETSIG GETSIG 14:GETLK SETOWN_EX "
	"GETOWN_EX GETOWNER_UIDS 23:GETOWN SETOWN 36:OFD_GETLK OFD_SETLK OFD_SETLKW 1024:SETLEASE"
	" GETLEASE NOTIFY DUPFD_QUERY 1030:DUPFD_CLOEXEC SETPIPE_SZ GETPIPE_SZ ADD_SEALS "
	"GET_SEALS GET_RW_HINT SET_RW_HINT GET_FILE_RW_HINT SET_FILE_RW_HINT GETDELEG SETDELEG";

const struct abi_numbers mips_n64_numbers = {
	.calls = mips_n64_calls,
	.errors = mips_o32_errors,
	.signals = mips_o32_signals,
	.mask_changes = mips_o32_mask_changes,
	.fcntl_commands = mips_n64_fcntl_commands,
	.seek_origins = x86_64_seek_origins,
	.advice = mips_o32_advice,
	.resources = mips_o32_resources,
	.clocks = x86_64_clocks,
	.futex_operations = x86_64_futex_operations,
	.prctl_options = x86_64_prctl_options,
	.open_flags = mips_o32_open_flags,
	.at_flags = x86_64_at_flags,
	.protections = mips_o32_protections,
	.map_flags = mips_o32_map_flags,
	.remap_flags = x86_64_remap_flags,
	.clone_flags = x86_64_clone_flags,
	.random_flags = x86_64_random_flags,
	.wait_flags = x86_64_wait_flags,
};

const char loongarch64_calls[] =
	"0:io_setup io_destroy io_submit io_cancel 5:setxattr lsetxattr fsetxattr getxattr "
	"lgetxattr fgetxattr listxattr llistxattr flistxattr removexattr lremovexattr "
	"fremovexattr getcwd lookup_dcookie eventfd2 epoll_create1 epoll_ctl epoll_pwait dup dup3"
	" fcntl64 inotify_init1 inotify_add_watch inotify_rm_watch ioctl ioprio_set ioprio_get "
	"flock mknodat mkdirat unlinkat symlinkat linkat 39:umount2 mount pivot_root nfsservctl "
	"statfs64 fstatfs64 truncate64 ftruncate64 fallocate faccessat chdir fchdir chroot fchmod"
	" fchmodat fchownat fchown openat close vhangup pipe2 quotactl getdents64 llseek read "
	"write readv writev pread64 pwrite64 preadv pwritev sendfile64 74:signalfd4 vmsplice "
	"splice tee readlinkat 81:sync fsync fdatasync sync_file_range timerfd_create 89:acct "
	"capget capset personality exit exit_group waitid set_tid_address unshare "
	"99:set_robust_list get_robust_list 102:getitimer setitimer kexec_load init_module "
	"delete_module timer_create 109:timer_getoverrun 111:timer_delete 116:syslog ptrace "
	"sched_setparam sched_setscheduler sched_getscheduler sched_getparam sched_setaffinity "
	"sched_getaffinity sched_yield sched_get_priority_max sched_get_priority_min "
	"128:restart_syscall kill tkill tgkill sigaltstack rt_sigsuspend rt_sigaction "
	"rt_sigprocmask rt_sigpending 138:rt_sigqueueinfo rt_sigreturn setpriority getpriority "
	"reboot setregid setgid setreuid setuid setresuid getresuid setresgid getresgid setfsuid "
	"setfsgid times setpgid getpgid getsid setsid getgroups setgroups uname sethostname "
	"setdomainname 165:getrusage umask prctl getcpu 172:getpid getppid getuid geteuid getgid "
	"getegid gettid sysinfo mq_open mq_unlink 184:mq_notify mq_getsetattr msgget msgctl "
	"msgrcv msgsnd semget semctl 193:semop shmget shmctl shmat shmdt socket socketpair bind "
	"listen accept connect getsockname getpeername sendto recvfrom setsockopt getsockopt "
	"shutdown sendmsg recvmsg readahead brk munmap mremap add_key request_key keyctl clone "
	"execve mmap2 fadvise64_64 swapon swapoff mprotect msync mlock munlock mlockall "
	"munlockall mincore madvise remap_file_pages mbind get_mempolicy set_mempolicy "
	"migrate_pages move_pages rt_tgsigqueueinfo perf_event_open accept4 261:prlimit64 "
	"fanotify_init fanotify_mark name_to_handle_at open_by_handle_at 267:syncfs setns "
	"sendmmsg process_vm_readv process_vm_writev kcmp finit_module sched_setattr "
	"sched_getattr renameat2 seccomp getrandom memfd_create bpf execveat userfaultfd "
	"membarrier mlock2 copy_file_range preadv2 pwritev2 pkey_mprotect pkey_alloc pkey_free "
	"statx 293:rseq kexec_file_load 403:clock_gettime64 clock_settime64 clock_adjtime64 "
	"clock_getres_time64 clock_nanosleep_time64 timer_gettime64 timer_settime64 "
	"timerfd_gettime64 timerfd_settime64 utimensat_time64 pselect6_time64 ppoll_time64 "
	"416:io_pgetevents_time64 recvmmsg_time64 mq_timedsend_time64 mq_timedreceive_time64 "
	"semtimedop_time64 rt_sigtimedwait_time64 futex_time64 sched_rr_get_interval_time64 "
	"pidfd_send_signal io_uring_setup io_uring_enter io_uring_register open_tree move_mount "
	"fsopen fsconfig fsmount fspick pidfd_open clone3 close_range openat2 pidfd_getfd "
	"faccessat2 process_madvise epoll_pwait2 mount_setattr quotactl_fd "
	"landlock_create_ruleset landlock_add_rule landlock_restrict_self memfd_secret "
	"process_mrelease futex_waitv set_mempolicy_home_node cachestat fchmodat2 "
	"map_shadow_stack futex_wake futex_wait futex_requeue statmount listmount "
	"lsm_get_self_attr lsm_set_self_attr lsm_list_modules mseal setxattrat getxattrat "
	"listxattrat removexattrat open_tree_attr file_getattr file_setattr listns "
	"rseq_slice_yield fchroot";

const struct abi_numbers loongarch64_numbers = {
	.calls = loongarch64_calls,
	.errors = x86_64_errors,
	.signals = x86_64_signals,
	.mask_changes = x86_64_mask_changes,
	.fcntl_commands = x32_fcntl_commands,
	.seek_origins = x86_64_seek_origins,
	.advice = x86_64_advice,
	.resources = x86_64_resources,
	.clocks = x86_64_clocks,
	.futex_operations = x86_64_futex_operations,
	.prctl_options = x86_64_prctl_options,
	.open_flags = x86_64_open_flags,
	.at_flags = x86_64_at_flags,
	.protections = x86_64_protections,
	.map_flags = arm64_map_flags,
	.remap_flags = x86_64_remap_flags,
	.clone_flags = x86_64_clone_flags,
	.random_flags = x86_64_random_flags,
	.wait_flags = x86_64_wait_flags,
};

/* clang-format on */
