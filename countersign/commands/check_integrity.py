from countersign.deployment import open_portal, report_faults


def command() -> None:
    """Check the audit trail, the records that it vouches for, every stored file and every sealed PDF."""
    with open_portal():
        from portal.documents.models import Seal
        from portal.files.models import Blob
        from portal.operations import integrity
        from portal.trail.models import Event

        report_faults(integrity.faults())
        files = Blob.objects.filter(removed_at=None).count()
        print(f"Intact. Trail events: {Event.objects.count():,}; files: {files:,}; PDFs: {Seal.objects.count():,}.")
