//! Linux's calls for supervising another process's `connect`. See seccomp_unotify(2).

use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};
use socket2::{SockAddr, Socket};
use std::ffi::OsStr;
use std::io::{self, Read};
use std::mem::{offset_of, zeroed};
use std::net::{IpAddr, SocketAddr};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

/// On any other processor the filter matches nothing, and the self-test fails.
const AUDIT_ARCH: u32 = if cfg!(target_arch = "aarch64") { 0xc000_00b7 } else { 0xc000_003e };

pub struct Notifier(OwnedFd);

/// A `connect` that waits for our answer.
pub struct PendingConnect<'a> {
    notifier: &'a Notifier,
    notice: libc::seccomp_notif,
}

fn checked(result: impl Into<i64>) -> io::Result<i64> {
    let result = result.into();
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

impl Notifier {
    /// Filters the calling thread, and whatever it starts. Other threads stay free.
    pub fn install() -> io::Result<Self> {
        let step = |code: u32, k: u32, jf: u8| libc::sock_filter { code: code as u16, jt: 0, jf, k };
        let load = |offset: usize| step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset as u32, 0);
        let skip_unless =
            |value: u32, count: u8| step(libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K, value, count);
        let mut filter = [
            load(offset_of!(libc::seccomp_data, arch)),
            skip_unless(AUDIT_ARCH, 3),
            load(offset_of!(libc::seccomp_data, nr)),
            skip_unless(libc::SYS_connect as u32, 1),
            step(libc::BPF_RET, libc::SECCOMP_RET_USER_NOTIF, 0),
            step(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
        ];
        let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
        // Without SPEC_ALLOW, older kernels slow every filtered process down.
        let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
        // SAFETY: `program` and its filter outlive the calls, and the result is a new descriptor.
        unsafe {
            checked(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1_usize, 0_usize, 0_usize, 0_usize))?;
            let install = |flags: libc::c_ulong| {
                checked(libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program))
            };
            // Since Linux 5.19, a signal need not interrupt a call that we are working on.
            let descriptor =
                install(flags | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV).or_else(|_| install(flags))?;
            Ok(Self(OwnedFd::from_raw_fd(descriptor as i32)))
        }
    }

    /// `None` once nothing is left under the filter.
    pub fn next(&self) -> Option<PendingConnect<'_>> {
        loop {
            let mut waiting = libc::pollfd { fd: self.0.as_raw_fd(), events: libc::POLLIN, revents: 0 };
            // SAFETY: both structures are plain numbers, of the types that the calls take.
            unsafe {
                if libc::poll(&mut waiting, 1, -1) > 0 && waiting.revents & libc::POLLIN == 0 {
                    return None;
                }
                let mut notice: libc::seccomp_notif = zeroed();
                // This fails if the caller was killed meanwhile.
                if libc::ioctl(waiting.fd, libc::SECCOMP_IOCTL_NOTIF_RECV, &mut notice) == 0 {
                    return Some(PendingConnect { notifier: self, notice });
                }
            }
        }
    }
}

impl PendingConnect<'_> {
    fn proc(&self, entry: &str) -> PathBuf {
        format!("/proc/{}/{entry}", self.notice.pid).into()
    }

    fn descriptor(&self) -> i32 {
        self.notice.data.args[0] as i32
    }

    /// The words of a `key:` line in one of the caller's files under /proc.
    fn field(&self, entry: &str, key: &str, word: usize, radix: u32) -> io::Result<u32> {
        let mut bytes = Vec::new();
        std::fs::File::open(self.proc(entry))?.read_to_end(&mut bytes)?;
        let text = String::from_utf8_lossy(&bytes);
        let value = text.lines().find_map(|line| line.strip_prefix(key)?.split_whitespace().nth(word));
        value
            .and_then(|it| u32::from_str_radix(it, radix).ok())
            .ok_or_else(|| io::ErrorKind::InvalidData.into())
    }

    pub fn folder(&self) -> io::Result<PathBuf> {
        self.proc("cwd").read_link()
    }

    pub fn user(&self) -> io::Result<u32> {
        self.field("status", "Uid:", 1, 10)
    }

    /// False for UDP, which a name lookup connects to each address only to find its route.
    pub fn is_stream(&self) -> bool {
        let mut name = [0; 32];
        let socket = self.proc(&format!("fd/{}", self.descriptor()));
        rustix::fs::getxattr(socket, "system.sockprotoname", &mut name[..]).is_ok()
            && [&b"TCP"[..], b"MPTCP", b"UNIX"].iter().any(|protocol| name.starts_with(protocol))
    }

    /// `Ok(None)` for an address that is neither an IP address nor a path.
    pub fn target(&self) -> io::Result<Option<SockAddr>> {
        let mut bytes = [0_u8; size_of::<libc::sockaddr_storage>()];
        let length = bytes.len().min(self.notice.data.args[2] as u32 as usize);
        let local = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: length };
        let remote = libc::iovec { iov_base: self.notice.data.args[1] as *mut _, iov_len: length };
        // SAFETY: it writes at most `length` bytes to `bytes`.
        checked(unsafe { libc::process_vm_readv(self.notice.pid as i32, &local, 1, &remote, 1, 0) } as i64)?;
        let with_port =
            |ip: IpAddr| Some(SocketAddr::new(ip, u16::from_be_bytes([bytes[2], bytes[3]])).into());
        Ok(match i32::from(u16::from_ne_bytes([bytes[0], bytes[1]])) {
            libc::AF_INET => with_port(std::array::from_fn::<u8, 4, _>(|at| bytes[4 + at]).into()),
            libc::AF_INET6 => with_port(std::array::from_fn::<u8, 16, _>(|at| bytes[8 + at]).into()),
            libc::AF_UNIX if bytes[2] != 0 => {
                let path = OsStr::from_bytes(bytes[2..].split(|byte| *byte == 0).next().unwrap_or_default());
                SockAddr::unix(self.proc("cwd").join(path)).ok()
            }
            _ => None,
        })
    }

    /// Connects the caller's socket to `address`, in place of its target.
    pub fn connect_to(&self, address: &SockAddr) -> io::Result<()> {
        let process =
            Pid::from_raw(self.field("status", "Tgid:", 0, 10)? as i32).ok_or(io::ErrorKind::NotFound)?;
        let borrowed = pidfd_open(process, PidfdFlags::empty())
            .and_then(|process| pidfd_getfd(process, self.descriptor(), PidfdGetfdFlags::empty()));
        match borrowed.map(|socket| Socket::from(socket).connect(address)) {
            Ok(Err(error)) if error.raw_os_error() == Some(libc::EINPROGRESS) => Ok(()),
            Ok(connected) => connected,
            // Docker forbids `pidfd_getfd` by default.
            Err(_) => self.replace_socket(&super::relay::connect(address)?),
        }
    }

    /// Second best, since the options that the caller has set on its own socket are lost.
    fn replace_socket(&self, socket: &Socket) -> io::Result<()> {
        let flags = self.field(&format!("fdinfo/{}", self.descriptor()), "flags:", 0, 8)?;
        socket.set_nonblocking(flags & libc::O_NONBLOCK as u32 != 0)?;
        let _ = socket.set_tcp_nodelay(true);
        let request = libc::seccomp_notif_addfd {
            id: self.notice.id,
            flags: libc::SECCOMP_ADDFD_FLAG_SETFD as u32,
            srcfd: socket.as_raw_fd() as u32,
            newfd: self.descriptor() as u32,
            newfd_flags: flags & libc::O_CLOEXEC as u32,
        };
        // SAFETY: `request` has the type that this call takes.
        checked(unsafe {
            libc::ioctl(self.notifier.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ADDFD, &request)
        })
        .map(drop)
    }

    /// Lets the kernel make the connection, as if there were no filter.
    pub fn pass(&self) {
        self.respond(0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32);
    }

    pub fn succeed(&self) {
        self.respond(0, 0);
    }

    pub fn fail(&self, error: &io::Error) {
        self.respond(-error.raw_os_error().unwrap_or(libc::ECONNREFUSED), 0);
    }

    fn respond(&self, error: i32, flags: u32) {
        let response = libc::seccomp_notif_resp { id: self.notice.id, val: 0, error, flags };
        // SAFETY: `response` has the type that this call takes. It fails only if the caller has gone.
        unsafe { libc::ioctl(self.notifier.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &response) };
    }
}

/// Runs `work` on this thread as `user`, if we are root. A server's peer authentication asks who connected.
pub fn as_user<T>(user: u32, work: impl FnOnce() -> T) -> T {
    let own = rustix::process::geteuid().as_raw();
    // SAFETY: it takes only numbers. Unlike libc's `seteuid`, the bare call changes one thread.
    let switch = |user: u32| unsafe { libc::syscall(libc::SYS_setresuid, u32::MAX, user, u32::MAX) };
    if own != 0 || user == own {
        return work();
    }
    switch(user);
    let result = work();
    switch(own);
    result
}
